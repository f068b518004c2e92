//! Beliefs, ranking and the privacy filter of nearlore, free of I/O
