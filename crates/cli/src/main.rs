//! A private, explainable memory and recommender on the command line

fn main() {}
