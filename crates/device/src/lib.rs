//! A private memory of an app's user that stays on the device
