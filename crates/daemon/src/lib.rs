//! HTTP, MCP and the inspector page over a nearlore home folder.
