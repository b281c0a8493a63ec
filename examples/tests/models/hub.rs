//! Several programs that share one cache, against a small stand-in for the hub.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::tiny::{END, Tiny};

/// What the stand-in serves, and what it has sent.
struct Served {
    model: Tiny,
    commit: String,
    downloads: Vec<String>,
}

fn answer(mut connection: TcpStream, served: &Mutex<Served>) -> Result<()> {
    let lines = BufReader::new(&connection).lines().map_while(Result::ok);
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let words = Vec::from_iter(request[0].split(' '));
    let file = words[1].trim_start_matches("/tiny/llama/resolve/main/");
    let mut served = served.lock().unwrap();
    let (status, body) = match std::fs::read(served.model.file(file)) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let (commit, len) = (&served.commit, body.len());
    write!(
        connection,
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len}\r\n\
         X-Repo-Commit: {commit}\r\nETag: \"{commit}-{file}\"\r\n\r\n"
    )?;
    if words[0] == "GET" {
        served.downloads.push(file.into());
        connection.write_all(&body)?;
    }
    Ok(())
}

/// When each entry of a folder was last made or changed.
fn change_times(folder: &Path) -> Result<Vec<(i64, i64)>> {
    let time = |about: std::fs::Metadata| (about.ctime(), about.ctime_nsec());
    let entries = folder.read_dir()?;
    entries.map(|entry| Ok(time(entry?.metadata()?))).collect()
}

#[test]
fn programs_download_once_leave_cached_files_alone_and_follow_a_new_commit() -> Result<()> {
    let (listener, cache) = (TcpListener::bind("127.0.0.1:0")?, tempfile::tempdir()?);
    let endpoint = format!("http://{}", listener.local_addr()?);
    let served = Arc::new(Mutex::new(Served {
        model: Tiny::reciting(&[97, 98, END]),
        commit: "a".repeat(40),
        downloads: Vec::new(),
    }));
    std::thread::spawn({
        let served = served.clone();
        move || {
            (listener.incoming()).for_each(|connection| drop(answer(connection.unwrap(), &served)))
        }
    });
    let four_at_once_print = |expected: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_generate"));
        command
            .env_clear()
            .env("HF_HUB_CACHE", cache.path())
            .env("HF_ENDPOINT", &endpoint)
            .env("ASCEND_BACKEND", "sim")
            .args(["--model", "tiny/llama", "--top-k", "1", "a"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for program in [(); 4].map(|()| command.spawn().unwrap()) {
            let output = program.wait_with_output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.stdout, expected.as_bytes(), "{errors}");
        }
    };

    four_at_once_print("b\n");
    let snapshot = cache.path().join("models--tiny--llama/snapshots");
    let snapshot = snapshot.join("a".repeat(40));
    let before = change_times(&snapshot)?;
    four_at_once_print("b\n");
    assert_eq!(change_times(&snapshot)?, before);
    {
        let mut served = served.lock().unwrap();
        assert_eq!(
            served.downloads.len(),
            before.len(),
            "{:?}",
            served.downloads
        );
        (served.model, served.commit) = (Tiny::reciting(&[97, 99, END]), "b".repeat(40));
    }
    four_at_once_print("c\n");
    Ok(())
}
