//! Small programs that embed nearlore
