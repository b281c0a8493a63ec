//! Traces in the forms of other programs. Each holds the same three jobs, whose waits on one node
//! are 0, 110 and 0 seconds.

use serde_json::{Value, json};

use crate::Run;

const SACCT: &str = r#"JobID|JobName|Submit|Start|End|Elapsed|AllocTRES
1|"train|2024-01-31T23:59:50|2024-02-01T00:10:00|2024-02-01T00:10:50|00:00:50|cpu=8,gres/gpu:a100=4,gres/gpu=4,gres/gpumem=9G
1.batch|batch|2024-02-01T00:10:00|2024-02-01T00:10:00|2024-02-01T00:10:50|00:00:50|cpu=8,gres/gpu=4
1.0|python|2024-02-01T00:10:00|2024-02-01T00:10:00|2024-02-01T00:10:50|00:00:50|cpu=8,gres/gpu=4
2_1|b|2024-02-01T00:00:00|2024-02-01T00:10:00|2024-02-01T00:10:30|0-00:00:30|cpu=8,gres/npu=8,node=1
3+0|c|2024-02-01T00:00:10|2024-02-01T00:10:00|2024-02-01T00:11:40|00:01:40|gres/npu:910b=3,gres/npu:910c=1
4|cpu|2024-02-01T00:00:10|2024-02-01T00:10:00|2024-02-02T00:10:00|1-00:00:00|cpu=1,mem=1G,node=1
5_[1-9]|waits|2024-02-01T00:00:10|Unknown|Unknown|00:00:00|
6|cancelled|2024-02-01T00:00:10|2024-02-01T00:00:20|2024-02-01T00:00:20|00:00:00|
7|runs|2024-02-01T00:00:10|2024-02-01T00:00:20|Unknown|00:00:09|gres/gpu=1
"#;

/// As in Kalos, `duration` includes the wait.
const ACME: &str = "job_id,gpu_num,state,submit_time,start_time,end_time,duration,queue
a,4,FAILED,2023-05-17 19:00:00+08:00,2023-05-17 11:00:10+00:00,2023-05-17 11:01:00+00:00,60,10.0
b,8,COMPLETED,2023-05-17 11:00:10+00:00,2023-05-17 11:05:10+00:00,2023-05-17 11:05:40+00:00,330,300.0
c,4,COMPLETED,2023-05-17 11:00:20+00:00,2023-05-17 11:00:20+00:00,2023-05-17 11:02:00+00:00,100,0.0
d,1,CANCELLED,2023-05-17 11:00:20+00:00,,2023-05-17 11:02:00+00:00,100,
";

const ALIBABA: &str = "name,num_gpu,gpu_milli,pod_phase,creation_time,deletion_time,scheduled_time
a,4,1000,Running,100,155,105
b,8,1000,Failed,110,140,110
c,4,1000,Running,120,220,120
d,0,0,Running,120,220,120
e,1,460,Pending,120,220,
f,1,460,Failed,120,130,140
";

fn replay(trace: &str, more: &str) -> Run {
    crate::run(
        "trace",
        trace,
        &format!("replay trace --topology module --nodes 1 {more}"),
    )
}

/// Checks the figures of the three jobs, and gives the counts.
#[track_caller]
fn counts(trace: &str, more: &str) -> Value {
    let mut all: Value =
        serde_json::from_str(replay(trace, &format!("--json {more}")).success()).unwrap();
    let figures = ["chip_weighted_wait_s", "utilization", "mean_wait_s"]
        .map(|key| all.as_object_mut().unwrap().remove(key));
    assert_eq!(json!(figures[..2]), json!([55.0, 0.7]));
    all
}

#[test]
fn slurms_steps_are_not_jobs_and_each_skipped_job_has_its_reason() {
    let unusable = json!({"asked for no chip": 1, "had not ended": 1, "never started": 2});
    let expected = json!({"jobs": 7, "skipped": 4, "unusable": unusable, "job_steps": 2});
    assert_eq!(counts(SACCT, ""), expected);
    assert_eq!(counts(&SACCT.replace("Elapsed", "Other"), ""), expected);
    let run = replay(SACCT, "");
    for words in ["7 (and 2 job steps", "2 (never started)"] {
        assert!(run.success().contains(words), "{}", run.stdout);
    }
}

#[test]
fn acme_and_alibaba_run_from_start_to_end() {
    assert_eq!(
        counts(ACME, ""),
        json!({"jobs": 4, "skipped": 1, "unusable": {"never started": 1}})
    );
    let unusable = json!({"asked for no chip": 1, "ended before starting": 1, "never started": 1});
    assert_eq!(
        counts(ALIBABA, ""),
        json!({"jobs": 6, "skipped": 3, "unusable": unusable})
    );
}

#[test]
fn other_columns_can_be_named_and_our_own_need_nothing_else() {
    for (trace, options) in [
        (
            "At,Until,Cards\n100,150,4\n110,140,8\n120,220,4",
            "--column submit=at --column end=Until --column chips=cards",
        ),
        (
            "submit,duration,chips,took\n100,1,4,0:00:50\n110,1,8,30\n120,1,4,00:01:40",
            "--column duration=took",
        ),
        (
            "submit_time;duration;chips\n2024/3/1 9:00;50;4\n2024/3/1 9:00:10;30;8\n2024-03-01 9:00:20;100;4",
            "",
        ),
        (
            "submission_time,duration,num_gpu,start_time,end_time\n100,50,4,,\n110,30,8,x,y\n120,100,4,1,2",
            "",
        ),
    ] {
        assert_eq!(
            counts(trace, options),
            json!({"jobs": 3, "skipped": 0}),
            "{trace}"
        );
    }
}

#[test]
fn what_is_doubtful_is_refused_with_the_cause() {
    let slurm = |from, to| SACCT.replacen(from, to, 1);
    for (trace, options, cause) in [
        (
            "Submit,Elapsed,chips\n45322.99,50,4".into(),
            "",
            "Submit: these look like a spreadsheet's day numbers",
        ),
        (
            format!("{ACME}id,count,-,time,,,s,s"),
            "",
            "line 6: submit_time: \"time\"",
        ),
        (
            slurm("2024-01-31T", "01/02/2024 "),
            "",
            "line 2: Submit: \"01/02/2024 23:59:50\" is not a date",
        ),
        (
            slurm("59:50|", "59:50Z|"),
            "",
            "line 5: Submit: \"2024-02-01T00:00:00\" is a date with no time zone",
        ),
        (
            slurm("|00:00:50", "|00:50"),
            "",
            "line 2: Elapsed: \"00:50\" is not seconds, HH:MM:SS",
        ),
        (
            slurm("|00:00:50", "|9999999-00:00:00"),
            "",
            "line 2: Elapsed",
        ),
        (slurm("gpu=4", "gpu=x"), "", "line 2: AllocTRES: \"x\""),
        (
            slurm("AllocTRES", "AllocCPUS"),
            "",
            "--format=JobID,Submit,Start,End,Elapsed,AllocTRES",
        ),
        (
            format!("{ALIBABA}g,1,460,Failed,120"),
            "",
            "line 8: it has 5 cells",
        ),
        (
            ALIBABA.replace("creation", "birth"),
            "",
            "--column submit=NAME",
        ),
        (
            ALIBABA.into(),
            "--column chips=cards",
            "no column is named \"cards\"",
        ),
        (
            ALIBABA.into(),
            "--column size=cards",
            "submit, start, end, duration or chips",
        ),
        (
            format!("{ALIBABA}{}", ",".repeat(2 << 20)),
            "",
            "line 8: the row is longer than the limit",
        ),
        (
            ALIBABA.to_owned() + &",\"\n\"".repeat(1 << 19),
            "",
            "line 8: the row is longer than the limit",
        ),
    ] {
        replay(&trace, options).assert_invalid(&[cause]);
    }
}
