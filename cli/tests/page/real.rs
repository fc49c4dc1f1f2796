//! Real results: some whole cells of the gates of candle, ONNX Runtime and PyTorch.

use serde_json::Value;

pub fn runs() -> [Value; 3] {
    [
        include_str!("fixtures/candle.json"),
        include_str!("fixtures/onnxruntime.json"),
        include_str!("fixtures/torch.json"),
    ]
    .map(|text| serde_json::from_str(text).unwrap())
}
