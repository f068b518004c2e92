//! The quantized language model and the embedder of nearlore
