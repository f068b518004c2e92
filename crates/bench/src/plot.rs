//! Line charts side by side, as SVG.

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

pub struct Panel {
    pub title: &'static str,
    pub logarithmic: bool,
    /// The points of each line.
    pub lines: Vec<Vec<(f64, f64)>>,
}

/// Each panel has one line for each of `names`, and the first panel has the legend.
pub fn svg(across: &str, names: &[String], panels: &[Panel]) -> String {
    let mut svg = String::new();
    let draw = |page: DrawingArea<SVGBackend, Shift>| {
        page.fill(&WHITE)?;
        for (at, (area, panel)) in
            page.split_evenly((1, panels.len())).iter().zip(panels).enumerate()
        {
            let heights = panel.lines.iter().flatten().map(|point| point.1);
            let (low, high) =
                (heights.clone().fold(f64::MAX, f64::min), heights.fold(1.0, f64::max));
            let names = if at == 0 { names } else { &[] };
            match panel.logarithmic {
                true => chart(area, panel, across, (low.max(1e-3)..high).log_scale(), names)?,
                false => chart(area, panel, across, 0.0..high, names)?,
            }
        }
        anyhow::Ok(page.present()?)
    };
    let size = (330 * panels.len() as u32, 320);
    draw(SVGBackend::with_string(&mut svg, size).into_drawing_area()).expect("a string has room");
    svg
}

fn chart(
    area: &DrawingArea<SVGBackend, Shift>,
    panel: &Panel,
    across: &str,
    heights: impl AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    names: &[String],
) -> anyhow::Result<()> {
    let last = panel.lines.iter().flatten().map(|point| point.0).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .caption(panel.title, ("sans-serif", 14))
        .margin(10)
        .set_left_and_bottom_label_area_size(45)
        .build_cartesian_2d(0.0..last, heights)?;
    chart.configure_mesh().x_desc(across).x_labels(4).max_light_lines(0).draw()?;
    for (at, line) in panel.lines.iter().enumerate() {
        let style = Palette99::pick(at).stroke_width(2);
        let drawn = chart.draw_series(LineSeries::new(line.iter().copied(), style))?;
        if let Some(name) = names.get(at) {
            drawn.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
    }
    Ok(chart.configure_series_labels().draw()?)
}
