//! The QUIC transport between nearlore devices and their coordinator
