//! Line charts side by side, as SVG.

use std::fmt::Write;

const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555"];
const WIDTH: f64 = 330.0;

pub struct Panel {
    pub title: &'static str,
    pub logarithmic: bool,
    /// The points of each line.
    pub lines: Vec<Vec<(f64, f64)>>,
}

/// Each panel has one line for each of `names`, which must need no escaping.
pub fn svg(across: &str, names: &[String], panels: &[Panel]) -> String {
    let width = WIDTH * panels.len() as f64;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} 320' font-family='sans-serif' font-size='12'>\n<rect width='{width}' height='320' fill='#fff'/>\n"
    );
    let mut add = |element: String| writeln!(svg, "{element}").expect("a string has room");
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{text}</text>")
    };
    for (panel, left) in panels.iter().zip((0..).map(|at| f64::from(at) * WIDTH + 60.0)) {
        let scale = |value: f64| if panel.logarithmic { value.max(1e-3).log10() } else { value };
        let points = || panel.lines.iter().flatten();
        let last = points().map(|point| point.0).fold(1.0, f64::max);
        let low = points().map(|point| scale(point.1)).fold(f64::MAX, f64::min).floor();
        let high =
            points().map(|point| scale(point.1)).fold(f64::MIN, f64::max).ceil().max(low + 1.0);
        let (x, y) = (
            |at: f64| left + 250.0 * at / last,
            |at: f64| 240.0 - 200.0 * (at - low) / (high - low),
        );
        let ticks = if panel.logarithmic { (high - low) as u32 } else { 4 };
        for at in (0..=ticks).map(|tick| low + (high - low) * f64::from(tick) / f64::from(ticks)) {
            add(format!("<path d='M{left} {:.0}h250' stroke='#ddd'/>", y(at)));
            let value = if panel.logarithmic { 10f64.powf(at) } else { at };
            add(text(left - 6.0, y(at) + 4.0, "end", &(value as f32).to_string()));
        }
        [0.0, (last / 2.0).round(), last]
            .into_iter()
            .for_each(|at| add(text(x(at), 256.0, "middle", &at.to_string())));
        add(text(left + 125.0, 24.0, "middle", panel.title));
        add(text(left + 125.0, 274.0, "middle", across));
        for (line, colour) in panel.lines.iter().zip(COLOURS).rev() {
            let points: Vec<String> =
                line.iter().map(|&(a, b)| format!("{:.1},{:.1}", x(a), y(scale(b)))).collect();
            add(format!(
                "<polyline points='{}' fill='none' stroke='{colour}' stroke-width='2'/>",
                points.join(" ")
            ));
        }
    }
    for (at, (name, colour)) in names.iter().zip(COLOURS).enumerate() {
        let left = 60.0 + at as f64 * (width - 80.0) / names.len() as f64;
        add(format!("<path d='M{left:.0} 301h18' stroke='{colour}' stroke-width='3'/>"));
        add(text(left + 24.0, 305.0, "start", name));
    }
    svg + "</svg>\n"
}
