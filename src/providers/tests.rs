//! Reads each provider from a server on the loopback interface.
