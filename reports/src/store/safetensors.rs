//! The smallest input of a finding, whole, as a file of the safetensors format.
//!
//! Such a file has the length of a JSON header in 8 bytes, the header, and the bytes of each tensor.

use opinfo_core::described::BareAttrs;
use opinfo_core::{Call, DType, Tensor};
use serde_json::{Map, json};

/// What the header of every file that opinfo writes holds.
pub const OUR_MARK: &str = r#""written_by":"opinfo""#;

/// The file of a call. A strided operand is there as the kernel sees it, and as its storage.
pub fn render(call: &Call, message: &str) -> Vec<u8> {
    let operands = call.inputs.iter().map(|input| {
        json!({ "name": input.name, "gradient": input.wants_gradient, "written": input.is_written, "overlaps": input.overlaps_written })
    });
    let mut notes = json!({
        "operands": json!(Vec::from_iter(operands)).to_string(),
        "written_by": "opinfo",
        "op": call.op,
        "dtype": call.dtype,
        "attrs": json!(BareAttrs(call.attrs.clone())).to_string(),
        "message": message,
    });
    let mut tensors = Vec::new();
    for input in &call.inputs {
        tensors.push((input.name.clone(), input.as_seen()));
        if let Some(view) = &input.view {
            tensors.push((format!("{}/storage", input.name), input.storage.clone()));
            notes[format!("{}/view", input.name)] = json!(view).to_string().into();
        }
    }
    tensors.extend(call.upstream.iter().map(|tensor| ("/upstream".to_owned(), tensor.clone())));
    if call.differentiated > 0 {
        notes["/upstream/output"] = call.differentiated.to_string().into();
    }
    if let Some(strided) = &call.strided_upstream {
        tensors.push(("/upstream/storage".to_owned(), strided.storage.clone()));
        notes["/upstream/view"] = json!(strided.view).to_string().into();
    }
    for (name, tensor) in tensors.iter().filter(|(_, tensor)| tensor.dtype().is_packed()) {
        notes[format!("{name}/packed")] =
            json!({ "dtype": tensor.dtype(), "shape": tensor.shape() }).to_string().into();
    }
    // With the widest elements first, and a header of whole words, every tensor is aligned.
    tensors.sort_by_key(|(_, tensor)| std::cmp::Reverse(tensor.dtype().size()));

    let (mut header, mut data) = (Map::from_iter([("__metadata__".into(), notes)]), Vec::new());
    for (name, tensor) in tensors {
        let ((dtype, shape), start) = (dtype_and_shape(&tensor), data.len());
        data.extend(tensor.bytes());
        let offsets = [start, data.len()];
        header.insert(name, json!({ "dtype": dtype, "shape": shape, "data_offsets": offsets }));
    }
    let mut header = json!(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}

/// The format has no c128, so its parts get a last axis of their own. It has no packed integers and no
/// blocks, and takes other packed elements only if they fill their bytes. Those are plain bytes.
fn dtype_and_shape(tensor: &Tensor) -> (String, Vec<usize>) {
    let (dtype, shape, name) = (tensor.dtype(), tensor.shape().to_vec(), tensor.dtype().name());
    let fills_bytes = dtype.is_float() && tensor.len().is_multiple_of(4);
    match dtype {
        DType::C128 => ("F64".into(), [shape, vec![2]].concat()),
        _ if dtype.is_packed() && !fills_bytes => ("U8".into(), vec![tensor.bytes().len()]),
        DType::F4E2M1 => ("F4".into(), shape),
        _ if dtype.is_mini_float() => {
            (format!("{}_{}", &name[..2], &name[2..]).to_uppercase(), shape)
        }
        _ => (name.to_uppercase(), shape),
    }
}

#[cfg(test)]
mod tests {
    use ::safetensors::SafeTensors;
    use opinfo_core::{Attrs, Input, View};

    use super::*;

    fn call(inputs: Vec<Input>, upstream: Option<Tensor>) -> Call {
        Call { upstream, ..Call::new("add", DType::U8, inputs, Attrs::default()) }
    }

    #[test]
    fn every_dtype_is_read_back_with_its_bytes() {
        let input = |&dtype: &DType| {
            let shape = [if dtype == DType::F6E2M3 { 3 } else { 4 } * dtype.block_len()];
            let bytes =
                Vec::from_iter((0..dtype.bytes_for(&shape).unwrap()).map(|index| index as u8 % 2));
            Input::new(dtype.name(), Tensor::from_bytes(dtype, shape, &bytes).unwrap())
        };
        let call = call(DType::KNOWN.iter().map(input).collect(), None);
        let file = render(&call, "a \"message\"");
        let read = SafeTensors::deserialize(&file).unwrap();
        for Input { name, storage, .. } in &call.inputs {
            assert_eq!(read.tensor(name).unwrap().data(), storage.bytes(), "{name}");
        }
    }

    #[test]
    fn a_strided_operand_is_there_as_it_is_seen_and_as_it_is_stored() {
        let storage = Tensor::new([2, 2], &[1_u8, 2, 3, 4]).unwrap();
        let view = Some(View::Permute { axes: vec![1, 0] });
        let input = Input { view, ..Input::new("input", storage) };
        let file = render(&call(vec![input], Some(Tensor::new([1], &[9_u8]).unwrap())), "");
        let read = SafeTensors::deserialize(&file).unwrap();
        let data = ["input", "input/storage", "/upstream"].map(|n| read.tensor(n).unwrap().data());
        assert_eq!(data, [&[1, 3, 2, 4][..], &[1, 2, 3, 4], &[9]]);
    }
}
