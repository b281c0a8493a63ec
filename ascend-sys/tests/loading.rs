//! The symbol search, against small libraries that rustc builds on the spot.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use ascend_sys::acl::Acl;
use ascend_sys::{Cann, Error, Source, code_name, library_of};
use tempfile::TempDir;

struct Install(TempDir);

impl Install {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join("lib64")).unwrap();
        Self(home)
    }

    fn file(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("lib64").join(name)
    }

    fn build(&self, name: &str, source: &str) {
        let file = self.0.path().join("stub.rs");
        let panics = "#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }";
        std::fs::write(&file, format!("#![no_std] {source} {panics}")).unwrap();
        let mut rustc = Command::new("rustc");
        rustc
            .args(["--crate-type=cdylib", "-Cpanic=abort", "-O", "-L"])
            .arg(self.file(""));
        assert!(
            rustc
                .arg("-o")
                .arg(self.file(name))
                .arg(file)
                .status()
                .unwrap()
                .success()
        );
    }

    /// A library whose functions take nothing and return the given numbers.
    fn with(self, name: &str, functions: &[(&str, i32)]) -> Self {
        let define = |(name, value): &(&str, i32)| {
            format!("#[no_mangle] pub extern \"C\" fn {name}() -> i32 {{ {value} }}")
        };
        self.build(name, &functions.iter().map(define).collect::<String>());
        self
    }

    /// A library that needs `needed` by its bare name, with no rpath, as CANN's libraries do.
    fn with_dependent(self, name: &str, function: &str, needed: &str) -> Self {
        let install = self.with(&format!("lib{needed}.so"), &[("helper", 0)]);
        let source = format!(
            r#"#[link(name = "{needed}")] extern "C" {{ fn helper() -> i32; }}
               #[no_mangle] pub unsafe extern "C" fn {function}() -> i32 {{ helper() }}"#
        );
        install.build(name, &source);
        install
    }

    fn open(&self) -> Result<Cann, Error> {
        Cann::open(self.0.path())
    }
}

fn call(cann: &Cann, name: &str) -> i32 {
    let address = cann.symbol(name).unwrap();
    // SAFETY: every stub function has this signature.
    unsafe {
        std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>, extern "C" fn() -> i32>(address)(
        )
    }
}

#[test]
fn a_missing_symbol_fails_only_its_own_call() {
    let install = Install::new().with("libascendcl.so", &[("aclFinalize", 81)]);
    let acl = Acl::new(Arc::new(install.open().unwrap()));
    let error = acl.aclrtLaunchHostFunc().unwrap_err();
    assert!(matches!(&error, Error::Symbol { name, .. } if name == "aclrtLaunchHostFunc"));
    assert!(
        error.to_string().contains("libascendcl.so: no such symbol"),
        "{error}"
    );
    // SAFETY: the stub takes no argument.
    assert_eq!(unsafe { acl.aclFinalize().unwrap()() }, 81);
}

#[test]
fn each_symbol_comes_from_the_first_library_of_its_family_that_has_it() {
    let install = Install::new()
        .with("libacl_rt.so", &[("aclInit", 1)])
        .with("libascendcl.so", &[("aclInit", 2), ("aclFinalize", 2)])
        .with(
            "libnnopbase.so",
            &[("aclCreateTensor", 3), ("aclnnInit", 3)],
        )
        .with("libopapi_nn.so", &[("aclnnKthvalue", 4)])
        .with("libopapi.so", &[("aclnnKthvalue", 5), ("aclnnAbs", 5)])
        .with("libaclnn_math.so", &[("aclnnAbs", 6), ("aclnnNeg", 6)]);
    let cann = install.open().unwrap();
    let names = [
        "aclInit",
        "aclFinalize",
        "aclCreateTensor",
        "aclnnInit",
        "aclnnKthvalue",
        "aclnnAbs",
        "aclnnNeg",
    ];
    assert_eq!(names.map(|name| call(&cann, name)), [1, 2, 3, 3, 4, 5, 6]);
}

#[test]
fn we_can_say_which_file_an_operator_came_from() {
    let install = Install::new()
        .with("libascendcl.so", &[])
        .with("libopapi.so", &[("aclnnAbs", 0)]);
    let address = install.open().unwrap().symbol("aclnnAbs").unwrap();
    assert_eq!(library_of(address), Some(install.file("libopapi.so")));
}

#[test]
fn a_missing_operator_and_a_missing_operator_library_are_different_errors() {
    let install = Install::new().with("libascendcl.so", &[]);
    let error = install.open().unwrap().symbol("aclnnAbs").unwrap_err();
    assert!(matches!(error, Error::Library { .. }), "{error}");
    let install = install.with("libopapi.so", &[("aclnnNeg", 0)]);
    let error = install.open().unwrap().symbol("aclnnAbs").unwrap_err();
    assert!(matches!(error, Error::Symbol { .. }), "{error}");
}

#[test]
fn a_missing_driver_is_named() {
    let install = Install::new().with_dependent("libascendcl.so", "aclInit", "ascend_hal");
    std::fs::remove_file(install.file("libascend_hal.so")).unwrap();
    let error = install.open().unwrap_err();
    assert!(matches!(error, Error::Library { .. }), "{error}");
    assert!(
        error
            .to_string()
            .contains("libascendcl.so: libascend_hal.so: cannot open"),
        "{error}"
    );
    assert!(error.to_string().contains("the NPU driver"), "{error}");
}

#[test]
fn a_library_that_cannot_find_its_neighbour_says_which_script_to_source() {
    let runtime = Install::new().with_dependent("libacl_rt.so", "aclInit", "neighbour");
    let operators = Install::new()
        .with("libacl_rt.so", &[])
        .with("libopapi_math.so", &[])
        .with_dependent("libopapi_nn.so", "aclnnKthvalue", "neighbour")
        .with_dependent("libnnopbase.so", "aclCreateTensor", "neighbour");
    for (install, symbol) in [
        (&runtime, "aclInit"),
        (&operators, "aclnnKthvalue"),
        (&operators, "aclCreateTensor"),
    ] {
        let script = install.0.path().join("set_env.sh");
        std::fs::write(&script, "").unwrap();
        let error = install.open().and_then(|cann| cann.symbol(symbol));
        let error = error.unwrap_err().to_string();
        let advice = format!("source {}", script.display());
        assert!(error.contains(&advice), "{error}");
    }
    // An absent file is another problem.
    let error = operators.open().unwrap().symbol("acltdtCreateChannel");
    assert!(!error.unwrap_err().to_string().contains("set_env.sh"));
}

#[test]
fn a_function_outside_our_tables_is_found_in_its_library() {
    let libraries: [(&str, &[&str]); 12] = [
        ("libacl_rt.so", &["aclmdlRICaptureBegin"]),
        ("libnnopbase.so", &["aclGetViewShape", "AclSetTensorAddr"]),
        ("libacl_mdl.so", &["aclmdlLoadFromFile"]),
        ("libmsprofiler.so", &["aclprofStart"]),
        ("libascend_dump.so", &["aclmdlInitDump", "acldumpGetPath"]),
        ("libacl_tdt_queue.so", &["acltdtCreateQueue"]),
        (
            "libacl_op_executor.so",
            &[
                "aclGetTensorDescSize",
                "aclGetTensorDescType",
                "aclSetTensorShape",
            ],
        ),
        ("libacl_op_compiler.so", &["aclSetCompileopt"]),
        ("libacl_cblas.so", &["aclblasGemmEx"]),
        ("libacl_dvpp.so", &["acldvppMalloc", "aclvdecSendFrame"]),
        ("libhccl.so", &["HcclAllReduce"]),
        ("libhcomm.so", &["HcclGroupStart"]),
    ];
    let install = libraries.iter().fold(Install::new(), |install, library| {
        let functions = Vec::from_iter(library.1.iter().map(|name| (*name, 0)));
        install.with(library.0, &functions)
    });
    let cann = install.open().unwrap();
    for (library, functions) in libraries {
        for function in functions {
            let address = cann.symbol(function).unwrap();
            assert_eq!(library_of(address), Some(install.file(library)));
        }
    }
    let error = cann.symbol("aclNoSuchFunction").unwrap_err();
    assert!(matches!(error, Error::Symbol { .. }), "{error}");
}

#[test]
fn libhccl_is_opened_before_libhcomm_whichever_function_is_asked_for() {
    let install = Install::new()
        .with("libacl_rt.so", &[])
        .with("libhccl.so", &[("HcclBarrier", 1)])
        .with("libhcomm.so", &[("HcclBarrier", 2), ("HcclGroupStart", 2)]);
    let is_loaded = |name| {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let file = install.file(name).canonicalize().unwrap();
        maps.contains(file.to_str().unwrap())
    };
    let cann = install.open().unwrap();
    // A runtime function that this version lacks loads nothing more.
    cann.symbol("aclrtLaunchHostFunc").unwrap_err();
    assert!(!is_loaded("libhccl.so"));
    assert_eq!(call(&cann, "HcclGroupStart"), 2);
    assert!(is_loaded("libhccl.so"));
    assert_eq!(call(&cann, "HcclBarrier"), 1);
}

#[test]
fn an_absent_install_lists_each_path_and_differs_from_a_broken_one() {
    let install = Install::new();
    let Err(Error::NotInstalled { attempts, .. }) = install.open() else {
        panic!("found an install")
    };
    let paths: Vec<&Path> = attempts
        .iter()
        .map(|attempt| attempt.path.as_path())
        .collect();
    assert_eq!(
        paths,
        [install.file("libacl_rt.so"), install.file("libascendcl.so")]
    );

    std::fs::write(install.file("libacl_rt.so"), "not a library").unwrap();
    let error = install.with("libascendcl.so", &[]).open().unwrap_err();
    assert!(matches!(error, Error::Library { .. }), "{error}");
}

#[test]
fn codes_have_huaweis_names() {
    assert_eq!(code_name(0), Some("ACL_SUCCESS"));
    assert_eq!(code_name(100002), Some("ACL_ERROR_REPEAT_INITIALIZE"));
    assert_eq!(code_name(107002), Some("ACL_ERROR_RT_CONTEXT_NULL"));
    assert_eq!(code_name(161002), Some("ACLNN_ERR_PARAM_INVALID"));
    assert_eq!(code_name(42), None);
}
