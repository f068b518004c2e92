//! Whole nearlore federations in one process
