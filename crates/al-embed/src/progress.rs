//! What a caller can show while it waits.

/// How far the download of the network's weights has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Download {
    /// The bytes that have arrived.
    pub done_bytes: u64,
    /// The size of the file.
    pub total_bytes: u64,
}
