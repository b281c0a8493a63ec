//! Plots a replay's chips in use and its queue over time, as SVG.

use ascend_sched::replay::{Report, Sample};

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 560.0;
const LEFT: f64 = 72.0;
/// The width of a panel. Each column is one slice of time, so the file's size does not grow with the
/// trace.
const COLUMNS: usize = 860;
const RIGHT: f64 = LEFT + COLUMNS as f64;
const PANEL_HEIGHT: f64 = 180.0;

struct Panel {
    top: f64,
    label: &'static str,
    colour: &'static str,
    value: fn(&Sample) -> u64,
    /// A value to mark with a dashed line. The scale always includes it.
    limit: Option<u64>,
}

pub(super) fn svg(title: &str, setup: &str, report: &Report) -> String {
    let subtitle = format!(
        "{setup}: utilization {:.1}%, mean wait {:.0} s, chip-weighted wait {:.0} s",
        100.0 * report.utilization,
        report.mean_wait_s,
        report.chip_weighted_wait_s
    );
    let panels = [
        Panel {
            top: 96.0,
            label: "Chips in use",
            colour: "#1f6fb2",
            value: |sample| sample.busy_chips,
            limit: Some(report.capacity),
        },
        Panel {
            top: 326.0,
            label: "Chips asked for by the queue",
            colour: "#c8501e",
            value: |sample| sample.waiting_chips,
            limit: None,
        },
    ];
    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="12" fill="#333" role="img">"##
        ),
        format!("<title>{}</title>", escape(title)),
        format!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#),
        text(LEFT, 30.0, r#"font-size="17" font-weight="bold""#, title),
        text(LEFT, 52.0, "", &subtitle),
    ];
    let span = match report.timeline.as_slice() {
        [first, .., last] if first.time < last.time => (last.time - first.time).as_secs_f64(),
        _ => 1.0,
    };
    let units = [(86_400.0, "Days"), (3_600.0, "Hours"), (60.0, "Minutes")];
    let (unit, unit_name) = units
        .into_iter()
        .find(|(unit, _)| span >= 3.0 * unit)
        .unwrap_or((1.0, "Seconds"));
    for panel in &panels {
        panel.draw(&mut parts, &report.timeline, span);
        let step = round_step(span / unit / 10.0);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        for tick in ticks(step, span / unit) {
            let (x, y) = (
                LEFT + tick * unit / span * COLUMNS as f64,
                panel.top + PANEL_HEIGHT,
            );
            parts.push(format!(r##"<path d="M{x:.1} {y}v4" stroke="#333"/>"##));
            parts.push(text(
                x,
                y + 17.0,
                r#"text-anchor="middle""#,
                &format!("{tick:.decimals$}"),
            ));
        }
    }
    let axis = format!("{unit_name} since the first submission");
    parts.push(text(
        LEFT.midpoint(RIGHT),
        HEIGHT - 14.0,
        r#"text-anchor="middle""#,
        &axis,
    ));
    parts.push("</svg>\n".into());
    parts.join("\n")
}

impl Panel {
    fn draw(&self, parts: &mut Vec<String>, timeline: &[Sample], span: f64) {
        let (means, peaks) = self.columns(timeline, span);
        let highest = peaks
            .iter()
            .copied()
            .fold(self.limit.unwrap_or(0).max(1) as f64, f64::max);
        let step = round_step(highest / 5.0).max(1.0);
        let scale = (highest / step).ceil() * step;
        let bottom = self.top + PANEL_HEIGHT;
        let y = |value: f64| bottom - value / scale * PANEL_HEIGHT;

        parts.push(text(
            LEFT,
            self.top - 12.0,
            r#"font-size="13" font-weight="bold""#,
            self.label,
        ));
        for tick in ticks(step, scale) {
            parts.push(format!(
                r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#e2e2e2"/>"##,
                y(tick)
            ));
            parts.push(text(
                LEFT - 8.0,
                y(tick) + 4.0,
                r#"text-anchor="end""#,
                &tick.to_string(),
            ));
        }
        for (values, name, opacity, x) in [
            (&peaks, "peak", 0.3, RIGHT - 44.0),
            (&means, "mean", 1.0, RIGHT - 104.0),
        ] {
            let steps: String = values
                .iter()
                .map(|&value| format!("V{:.1}h1", y(value)))
                .collect();
            let fill = format!(r#"fill="{}" fill-opacity="{opacity}""#, self.colour);
            parts.push(format!(
                r#"<path d="M{LEFT} {bottom}{steps}V{bottom}z" {fill}/>"#
            ));
            parts.push(format!(
                r#"<rect x="{x}" y="{}" width="10" height="10" {fill}/>"#,
                self.top - 21.0
            ));
            parts.push(text(x + 14.0, self.top - 12.0, "", name));
        }
        if let Some(limit) = self.limit {
            let (level, x) = (y(limit as f64), RIGHT - 270.0);
            let lines = format!("M{LEFT} {level:.1}H{RIGHT}M{x} {}h16", self.top - 16.0);
            parts.push(format!(
                r##"<path d="{lines}" stroke="#333" stroke-dasharray="6 4"/>"##
            ));
            parts.push(text(
                x + 22.0,
                self.top - 12.0,
                "",
                &format!("{limit} healthy chips"),
            ));
        }
        parts.push(format!(
            r##"<path d="M{LEFT} {bottom}H{RIGHT}" stroke="#333"/>"##
        ));
    }

    /// The mean and the peak of each slice of time.
    fn columns(&self, timeline: &[Sample], span: f64) -> (Vec<f64>, Vec<f64>) {
        let (mut means, mut peaks) = (vec![0.0; COLUMNS], vec![0.0; COLUMNS]);
        let x = |sample: &Sample| {
            (sample.time - timeline[0].time).as_secs_f64() / span * COLUMNS as f64
        };
        for pair in timeline
            .windows(2)
            .filter(|pair| pair[0].time < pair[1].time)
        {
            let (from, to, value) = (x(&pair[0]), x(&pair[1]), (self.value)(&pair[0]) as f64);
            for column in from as usize..(to.ceil() as usize).min(COLUMNS) {
                means[column] += value * (to.min(column as f64 + 1.0) - from.max(column as f64));
                peaks[column] = value.max(peaks[column]);
            }
        }
        (means, peaks)
    }
}

/// The smallest step that is at least `rough` and is 1, 2 or 5 times a power of ten.
fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    power
        * [1.0, 2.0, 5.0]
            .into_iter()
            .find(|factor| factor * power >= rough)
            .unwrap_or(10.0)
}

fn ticks(step: f64, end: f64) -> impl Iterator<Item = f64> {
    (0..=(end / step) as u32).map(move |index| f64::from(index) * step)
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(
        r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#,
        escape(content)
    )
}

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        // XML forbids most control characters and these two code points, even as character references.
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => {
            c.escape_default().to_string()
        }
        _ => c.to_string(),
    });
    escaped.collect()
}
