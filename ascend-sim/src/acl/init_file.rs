//! The JSON file that `aclInit` takes, read as `json_parser.cpp` in Huawei's runtime reads it.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ascend_sys::acl::*;
use tinyjson::JsonValue;

use crate::entry::Outcome;

/// CANN's limits. It allows ten levels of objects and ten of arrays.
const MAX_BYTES: u64 = 10 << 20;
const MAX_DEPTH: i32 = 20;

/// The device that a thread gets when it has chosen none. The file's other settings are for
/// dumps and profiling, which are not simulated.
pub(super) fn default_device(path: &CStr) -> Outcome<Option<u32>> {
    if path.is_empty() {
        return Ok(None);
    }
    let path = Path::new(OsStr::from_bytes(path.to_bytes()));
    require!(
        path.is_file(),
        ACL_ERROR_INVALID_FILE,
        "{path:?} is not a file"
    );
    let mut text = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut text))
        .map_err(|error| failure!(ACL_ERROR_INVALID_FILE, "cannot read {path:?}: {error}"))?;
    require!(
        text.len() as u64 <= MAX_BYTES,
        ACL_ERROR_INVALID_FILE,
        "{path:?} has over {MAX_BYTES} bytes"
    );
    if text.is_empty() {
        return Ok(None);
    }
    let json = parse(&text)
        .map_err(|problem| failure!(ACL_ERROR_PARSE_FILE, "{path:?} is not JSON: {problem}"))?;
    let Some(given) = member(&json, "defaultDevice").and_then(|it| member(it, "default_device"))
    else {
        return Ok(None);
    };
    let plain_number = |text: &String| text.parse().ok().filter(|id: &u32| id.to_string() == *text);
    let device = given.get().and_then(plain_number);
    device.map(Some).ok_or_else(|| {
        failure!(
            ACL_ERROR_FAILURE,
            "default_device in {path:?} must be a number in quotes, such as \"0\""
        )
    })
}

pub(crate) fn member<'a>(object: &'a JsonValue, name: &str) -> Option<&'a JsonValue> {
    object.get::<HashMap<String, JsonValue>>()?.get(name)
}

pub(crate) fn parse(text: &[u8]) -> Result<JsonValue, String> {
    // The parser recurses, so the depth is checked first.
    let (mut depth, mut in_string, mut bytes) = (0, false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if in_string => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
    }
    let text = str::from_utf8(text).map_err(|error| error.to_string())?;
    text.parse::<JsonValue>().map_err(|error| error.to_string())
}
