//! The functions that the web worker gives to the module.
#![allow(unsafe_code)]

#[link(wasm_import_module = "worker")]
unsafe extern "C" {
    /// In milliseconds.
    pub safe fn now() -> f64;
    pub safe fn is_stopped(now: f64) -> bool;
    pub safe fn progress(states: f64);
    fn read_request(into: *mut u8, length: usize);
    fn write_reply(status: u32, text: *const u8, length: usize);
}

pub fn request(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    // SAFETY: the worker writes at most `length` bytes, and keeps no pointer.
    unsafe { read_request(bytes.as_mut_ptr(), length) };
    bytes
}

pub fn reply(status: u32, text: &str) {
    // SAFETY: the worker only copies these bytes before it returns.
    unsafe { write_reply(status, text.as_ptr(), text.len()) };
}
