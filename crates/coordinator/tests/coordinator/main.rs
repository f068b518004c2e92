//! The coordinator and the relay, as devices and operators meet them.

mod durability;
mod intake;
mod lifecycle;
mod network;
mod relay;
mod release;
mod secure_sum;
mod support;
