use serde_json::{Value, json};

use crate::Run;

const TRACE: &str =
    "job_id,submission_time,duration,num_gpu\na,100,50,4\nb,110,30,8\nc,120,100,4\nd,130,1,3\n";

fn replay(trace: impl AsRef<[u8]>, more: &str) -> Run {
    crate::run(
        "trace.csv",
        trace,
        &format!("replay trace.csv --topology module --nodes 1 {more}"),
    )
}

fn figures(run: &Run) -> Value {
    serde_json::from_str(run.success()).unwrap()
}

#[test]
fn the_figures_are_those_worked_out_on_paper() {
    let mut figures = figures(&replay(TRACE, "--json"));
    assert!((figures["mean_wait_s"].take().as_f64().unwrap() - 110.0 / 3.0).abs() < 1e-9);
    assert_eq!(
        figures,
        json!({"jobs": 4, "skipped": 1, "mean_wait_s": null, "chip_weighted_wait_s": 55.0, "utilization": 0.7})
    );
    assert!(
        replay(TRACE, "")
            .success()
            .contains("1 (no job of 3 chips can ever run here)")
    );
}

#[test]
fn degrading_starts_with_node_0() {
    assert_eq!(
        figures(&replay(TRACE, "--json --degrade-every 10"))["skipped"],
        2
    );
}

#[test]
fn a_trace_saved_from_a_spreadsheet_gives_the_same_result() {
    let forms = [
        format!("\u{feff}{}", TRACE.replace('\n', "\r\n")).into_bytes(),
        TRACE.replace('\n', "\r").into(),
        TRACE.replace('\n', ",,\n,,,\n\n").into(),
        format!("sep=;\n{}", TRACE.replace(',', ";").replace(";50;", ";50,0;")).into(),
        format!("Jobs of May\n\n{}", TRACE.replace(',', "\t")).into(),
        b"Chips, Note ,Duration,Submission Time\n4.0,\"x,\ny\",5E+01,100\n8,caf\xe9,30,110\n\"4\",, 100 ,120\n3,,1,130".into(),
    ];
    let clean = replay(TRACE, "--json");
    for form in forms {
        assert_eq!(
            replay(&form, "--json").success(),
            clean.success(),
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn what_cannot_be_read_is_named_by_line() {
    let cases = [
        ("e,140,soon,1", "duration: \"soon\""),
        ("e,140,-1,1", "duration: \"-1\" is out of range"),
        ("e,NaN,1,1", "submission_time: \"NaN\" is out of range"),
        ("e,2024-01-02,1,1", "submission_time: \"2024-01-02\""),
        ("e,140,1,1.5", "num_gpu: \"1.5\" is not a whole number"),
        ("e,140,1", "num_gpu: it is empty"),
        ("e,140,\"1,265\",1", "could be thousands or a fraction"),
        ("e,140,1,265,1", "it has 5 cells"),
        ("Total,460,181,19", "row of totals"),
    ];
    for (row, problem) in cases {
        for line_end in ["\n", "\r\n", "\r"] {
            replay(format!("{TRACE}\n\n{row}\n").replace('\n', line_end), "")
                .assert_invalid(&["trace.csv: line 8: ", problem]);
        }
    }
    replay(TRACE.replace("duration", "length"), "")
        .assert_invalid(&["line 1: no column is named duration"]);
    replay(TRACE.replace("job_id", "chips"), "").assert_invalid(&["columns 1 and 4"]);
    replay(
        "chips,duration,submission_time,note\n1,1,1,\"open\n2,2,2,x\n",
        "",
    )
    .assert_invalid(&["line 2: a quotation mark"]);
    replay("", "").assert_invalid(&["empty"]);
}

#[test]
#[cfg(unix)]
fn the_plot_has_both_panels_and_the_file_name_stays_text() {
    let run = crate::run(
        "<b>&.csv",
        TRACE,
        "replay <b>&.csv --topology module --nodes 1 --plot out.svg",
    );
    let svg = run.file("out.svg");
    assert!(svg.contains(">&lt;b&gt;&amp;.csv<") && !svg.contains("<b>"));
    assert!(
        svg.contains("Chips in use")
            && svg.contains("by the queue")
            && svg.contains("utilization 70.0%")
    );
}

#[test]
fn a_trace_without_jobs_gives_zeros_and_a_plot() {
    let run = replay(
        "submission_time,duration,num_gpu\n",
        "--json --plot out.svg",
    );
    assert_eq!(figures(&run)["utilization"], 0.0);
    assert!(!run.file("out.svg").contains("NaN"));
}

#[test]
fn the_plot_is_never_written_over_the_trace() {
    let run = replay(TRACE, "--plot trace.csv");
    run.assert_invalid(&["is an input"]);
    assert_eq!(run.file("trace.csv"), TRACE);
}

#[test]
fn a_level_makes_a_job_wait_for_a_whole_rack() {
    // The first three take nodes 0 to 2 of two racks. Once the second has ended, each has one free.
    let trace = "submission_time,duration,chips\n0,100,4\n0,10,4\n0,100,4\n20,1,8\n";
    let run = |more| {
        let args = format!("replay t --topology card310p --node-chips 4 --nodes 4 --json {more}");
        crate::run("t", trace, &args)
    };
    let wait = |more| figures(&run(more))["mean_wait_s"].as_f64();
    assert_eq!(wait("--domain rack=2 --level rack"), Some(80.0 / 4.0));
    assert_eq!(wait("--domain rack=2 --prefer-level rack"), Some(0.0));
    run("--level rack").assert_invalid(&["add --domain rack=NODES"]);
}
