//! A page that grows to hold what is put on it, so that no label can be cut off. Places on it are
//! `[x, y]` in points, with y downwards.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use plotters::coord::cartesian::Cartesian2d;
use plotters::drawing::DrawingArea;
use plotters::element::{
    Circle, DashedPathElement, Drawable, EmptyElement, PathElement, PointCollection, Polygon,
};
use plotters::style::{Color, ShapeStyle};
use tiny_skia::Transform;

use crate::canvas::{Canvas, Layer, Lettering, Mark, UNITS_PER_POINT, coordinate, units};
use crate::scale::Scale;
use crate::style::{BLACK, Colour, Marker, Pen, Shape, WHITE};
use crate::text::{Setting, Text, UNITS_PER_EM};

/// In font sizes: the height of a digit, and how far any letter reaches above and below the
/// baseline.
const DIGIT_HEIGHT: f64 = 0.73;
const ASCENT: f64 = 0.95;
const DESCENT: f64 = 0.3;
/// The scale of the page's own surface. Any length would do.
const PAGE_SPAN: f64 = 1000.0;

pub(crate) type Place = [f64; 2];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Frame {
    pub(crate) fn new([left, top]: Place, [width, height]: [f64; 2]) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub(crate) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub(crate) fn centre(self) -> Place {
        [0.5 * (self.left + self.right), 0.5 * (self.top + self.bottom)]
    }

    pub(crate) fn corners(self) -> [Place; 4] {
        let Self { left, top, right, bottom } = self;
        [[left, top], [right, top], [right, bottom], [left, bottom]]
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        self.left <= other.left
            && other.right <= self.right
            && self.top <= other.top
            && other.bottom <= self.bottom
    }

    pub(crate) fn including(self, [x, y]: Place) -> Self {
        let (left, right) = (self.left.min(x), self.right.max(x));
        Self { left, right, top: self.top.min(y), bottom: self.bottom.max(y) }
    }
}

/// How to write a text.
#[derive(Clone, Copy)]
pub(crate) struct Hand {
    pub size: f64,
    pub colour: Colour,
    /// The point of the text that is put in place: from its left to its right end, and from its
    /// baseline to the top of its digits.
    pub anchor: [f64; 2],
    /// Anticlockwise.
    pub degrees: f64,
}

impl Hand {
    pub(crate) const fn new(size: f64, anchor: [f64; 2]) -> Self {
        Self { size, colour: BLACK, anchor, degrees: 0.0 }
    }

    pub(crate) const fn turned(self, degrees: f64) -> Self {
        Self { degrees, ..self }
    }

    pub(crate) const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// The page's place for one that is given along and below the baseline.
    fn locate(self, at: Place, width: f64, [along, below]: [f64; 2]) -> Place {
        let along = along - self.anchor[0] * width;
        let below = below + self.anchor[1] * DIGIT_HEIGHT * self.size;
        let (sin, cos) = self.degrees.to_radians().sin_cos();
        [at[0] + cos * along + sin * below, at[1] - sin * along + cos * below]
    }

    /// What the text would cover.
    pub(crate) fn extent(self, text: &Text, at: Place) -> Frame {
        let width = text.width(self.size);
        let upright =
            Frame::new([0.0, -ASCENT * self.size], [width, (ASCENT + DESCENT) * self.size]);
        let corners = upright.corners().map(|corner| self.locate(at, width, corner));
        corners.into_iter().fold(Frame::new(corners[0], [0.0; 2]), Frame::including)
    }
}

pub(crate) struct Page {
    pub canvas: Rc<RefCell<Canvas>>,
    extent: Cell<Frame>,
}

impl Page {
    pub(crate) fn new() -> Self {
        let extent = Cell::new(Frame::new([0.0; 2], [0.0; 2]));
        Self { canvas: Rc::new(RefCell::new(Canvas::new())), extent }
    }

    /// Of the origin, the panels and the texts so far.
    pub(crate) fn extent(&self) -> Frame {
        self.extent.get()
    }

    pub(crate) fn reserve(&self, frame: Frame) {
        self.extent.set(frame.corners().into_iter().fold(self.extent(), Frame::including));
    }

    /// For drawing at the page's own places, within its extent.
    pub(crate) fn surface(&self) -> Surface {
        let scale = Scale::linear([0.0, PAGE_SPAN]);
        self.surface_of(Frame::new([0.0; 2], [PAGE_SPAN; 2]), [scale, scale.reversed()])
    }

    /// Draws in the units of the data, and only within the frame.
    pub(crate) fn panel(&self, frame: Frame, scales: [Scale; 2], draw: impl FnOnce(&Surface)) {
        self.reserve(frame);
        self.within(&frame.corners(), || draw(&self.surface_of(frame, scales)));
        self.surface().outline(&frame.corners(), Pen::FRAME);
    }

    pub(crate) fn within(&self, polygon: &[Place], draw: impl FnOnce()) {
        let start = |clip| self.canvas.borrow_mut().layers.push(Layer { clip, marks: Vec::new() });
        start(Some(polygon.iter().map(|&[x, y]| (coordinate(x), coordinate(y))).collect()));
        draw();
        start(None);
    }

    /// Returns what it covers.
    pub(crate) fn write(&self, text: &Text, at: Place, hand: Hand) -> Frame {
        let [x, y] = hand.locate(at, text.width(hand.size), [0.0; 2]);
        let scale = (hand.size * UNITS_PER_POINT / UNITS_PER_EM) as f32;
        let transform = Transform::from_scale(scale, scale)
            .post_rotate(-hand.degrees as f32)
            .post_translate(coordinate(x) as f32, coordinate(y) as f32);
        let (characters, setting) = (text.to_string(), Setting::of(text));
        let lettering = Lettering { characters, setting, transform, rgb: hand.colour.rgb() };
        self.canvas.borrow_mut().marks().push(Mark::Text(lettering));
        let extent = hand.extent(text, at);
        self.reserve(extent);
        extent
    }

    fn surface_of(&self, frame: Frame, scales: [Scale; 2]) -> Surface {
        let across = coordinate(frame.left)..coordinate(frame.right);
        let upwards = coordinate(frame.bottom)..coordinate(frame.top);
        let coordinates = Cartesian2d::new(scales[0], scales[1], (across, upwards));
        Surface { area: DrawingArea::from(&self.canvas).apply_coord_spec(coordinates), scales }
    }
}

/// A pair of scales to draw on. Points that are not finite are left out.
pub(crate) struct Surface {
    area: DrawingArea<Canvas, Cartesian2d<Scale, Scale>>,
    scales: [Scale; 2],
}

impl Surface {
    /// It breaks at a missing point.
    pub(crate) fn line(&self, points: &[[f64; 2]], pen: Pen) {
        for part in points.split(|point| !is_finite(point)).filter(|part| part.len() > 1) {
            match pen.dashes.map(|lengths| lengths.map(units)) {
                None => self.draw(&PathElement::new(pairs(part), stroke(pen))),
                Some([dash, gap]) => {
                    self.draw(&DashedPathElement::new(pairs(part), dash, gap, stroke(pen)));
                }
            }
        }
    }

    pub(crate) fn outline(&self, corners: &[[f64; 2]], pen: Pen) {
        self.line(&[corners, &corners[..1]].concat(), pen);
    }

    pub(crate) fn horizontal(&self, y: f64, pen: Pen) {
        self.line(&self.scales[0].limits().map(|x| [x, y]), pen);
    }

    pub(crate) fn vertical(&self, x: f64, pen: Pen) {
        self.line(&self.scales[1].limits().map(|y| [x, y]), pen);
    }

    /// A polygon that runs the other way round, straight after another of its colour, is a hole.
    pub(crate) fn fill(&self, corners: &[[f64; 2]], colour: Colour) {
        self.draw(&Polygon::new(pairs(corners), colour));
    }

    pub(crate) fn fill_between(&self, one: &[[f64; 2]], other: &[[f64; 2]], colour: Colour) {
        self.fill(&one.iter().chain(other.iter().rev()).copied().collect::<Vec<_>>(), colour);
    }

    pub(crate) fn mark(&self, point: [f64; 2], Marker { shape, colour, radius }: Marker) {
        if !is_finite(&point) {
            return;
        }
        let centre = (point[0], point[1]);
        // In radii, so that the shapes look equally heavy.
        let corners: &[[f64; 2]] = match shape {
            Shape::Disc => return self.draw(&Circle::new(centre, units(radius), colour.filled())),
            Shape::Ring => {
                self.draw(&Circle::new(centre, units(radius), WHITE.filled()));
                return self.draw(&Circle::new(centre, units(radius), stroke(Pen::thin(colour))));
            }
            Shape::Square => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
            Shape::Triangle => &[[0.0, -1.4], [1.2, 0.7], [-1.2, 0.7]],
            Shape::Diamond => &[[0.0, -1.3], [1.3, 0.0], [0.0, 1.3], [-1.3, 0.0]],
        };
        let corners = corners.iter().map(|[x, y]| (units(radius * x), units(radius * y)));
        self.draw(&(EmptyElement::at(centre) + Polygon::new(corners.collect::<Vec<_>>(), colour)));
    }

    fn draw<'a, Element>(&self, element: &'a Element)
    where
        &'a Element: PointCollection<'a, (f64, f64)>,
        Element: Drawable<Canvas>,
    {
        self.area.draw(element).expect("a canvas takes any element");
    }
}

fn is_finite(point: &[f64; 2]) -> bool {
    point.iter().all(|value| value.is_finite())
}

fn pairs(points: &[[f64; 2]]) -> Vec<(f64, f64)> {
    points.iter().filter(|point| is_finite(point)).map(|&[x, y]| (x, y)).collect()
}

fn stroke(pen: Pen) -> ShapeStyle {
    pen.colour.stroke_width(units(pen.width) as u32)
}
