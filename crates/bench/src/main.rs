//! Benchmarks and training for nearlore

fn main() {}
