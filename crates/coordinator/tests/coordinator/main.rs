//! The coordinator and the relay, as devices and operators meet them.

mod durability;
mod intake;
mod network;
mod relay;
mod support;
