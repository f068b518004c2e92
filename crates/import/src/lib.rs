//! Readers for the catalogue and history files that people bring to nearlore
