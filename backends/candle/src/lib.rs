//! candle's dtype claims, checked by opinfo.
