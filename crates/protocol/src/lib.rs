//! What nearlore devices and coordinators say to each other
