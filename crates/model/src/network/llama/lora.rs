//! An adapter's updates to the matrices of a Llama model, laid out for the kernels.

use half::f16;

use super::weights::Shape;
use crate::adapter::file::{Contents, Factor, Update, Values};
use crate::kernels::{BLOCK, Block, InstructionSet, Quantized, TILE, Tile};
use crate::network::{Grid, Machine};
use crate::{Adapter, Error, Result};

/// Tokens in one task of [`Group::reduce`]: few enough to share a short prompt evenly among threads.
const TASK_TOKENS: usize = 4;

/// An adapter that fits the model.
pub(super) struct Lora {
    pub digest: [u8; 32],
    pub layers: Vec<LayerUpdates>,
}

/// The default updates nothing.
#[derive(Default)]
pub(super) struct LayerUpdates {
    /// The queries, the keys and the values.
    pub attention: Group,
    pub output: Group,
    /// The gate and the up projection.
    pub feed_forward: Group,
    pub down: Group,
}

/// The updates of matrices that have the same input, so that one product serves all their `A`.
#[derive(Default)]
pub(super) struct Group {
    /// By tile, then band.
    a: Vec<Tile>,
    /// For each tile.
    scales: Vec<f32>,
    /// For each matrix, unless it has no update.
    members: Vec<Option<Member>>,
}

struct Member {
    /// Within the group.
    first_tile: usize,
    tiles: usize,
    /// By band, then tile.
    b: Vec<Tile>,
}

/// A group's `A` times a batch of tokens.
pub(super) struct Reduced<'a> {
    group: &'a Group,
    isa: InstructionSet,
    /// By token, then tile.
    low: Vec<[f32; TILE]>,
}

impl Lora {
    pub fn new(adapter: &Adapter, shape: &Shape) -> Result<Self> {
        let file = Contents::read(adapter.bytes()).map_err(Error::BadAdapter)?;
        if file.architecture != "llama" {
            return Err(mismatch(format!("its architecture is {:?}", file.architecture)));
        }
        if let Some((layer, _)) = file.updates.keys().find(|(layer, _)| *layer >= shape.layers) {
            let count = shape.layers;
            return Err(mismatch(format!("it updates blk.{layer} of a model of {count} layers")));
        }
        let layers = (0..shape.layers).map(|layer| LayerUpdates::new(&file, layer, shape));
        Ok(Self { digest: adapter.digest(), layers: layers.collect::<Result<_>>()? })
    }
}

impl LayerUpdates {
    fn new(file: &Contents<'_>, layer: usize, shape: &Shape) -> Result<Self> {
        // Widths are in bands: that of the input, and that of each matrix's output.
        let group = |input: usize, matrices: &[(&str, usize)]| {
            let mut group = Group::default();
            for &(name, output) in matrices {
                let Some(update) = file.updates.get(&(layer, name)) else {
                    group.members.push(None);
                    continue;
                };
                let (found, own) = ([update.b.rows, update.a.columns], [output, input]);
                let own = own.map(|bands| bands * BLOCK);
                if found != own {
                    return Err(mismatch(format!(
                        "its blk.{layer}.{name} is {found:?}, not {own:?}"
                    )));
                }
                group.push(update);
            }
            Ok(group)
        };
        let (Shape { width, feed_forward, .. }, (queries, keys)) =
            (*shape, shape.attention_bands());
        Ok(Self {
            attention: group(width, &[("attn_q", queries), ("attn_k", keys), ("attn_v", keys)])?,
            output: group(queries, &[("attn_output", width)])?,
            feed_forward: group(width, &[("ffn_gate", feed_forward), ("ffn_up", feed_forward)])?,
            down: group(feed_forward, &[("ffn_down", width)])?,
        })
    }
}

impl Group {
    /// The first half of the updates. A few tokens are done on this thread, so that writing one
    /// takes no more parallel steps than it does without an adapter.
    pub fn reduce(&self, machine: &mut Machine, input: &Grid<Quantized>) -> Reduced<'_> {
        let (isa, tiles) = (machine.isa, self.scales.len());
        let mut low = vec![[0.0; TILE]; input.tokens() * tiles];
        if tiles > 0 {
            machine.pool.for_chunks(&mut low, TASK_TOKENS * tiles, |chunk, low| {
                let mut features = vec![Block::default(); input.bands()];
                for (token, low) in (chunk * TASK_TOKENS..).zip(low.chunks_mut(tiles)) {
                    isa.dequantize(input.token(token), &mut features);
                    isa.project_down(&self.a, &self.scales, &features, low);
                }
            });
        }
        Reduced { group: self, isa, low }
    }

    fn push(&mut self, Update { a, b, scale }: &Update<'_>) {
        let (first_tile, tiles) = (self.scales.len(), a.rows.div_ceil(TILE));
        let of_a = |tile: usize, band: usize| {
            Tile::from_fn(|rank, feature| weight(a, tile * TILE + rank, band * BLOCK + feature))
        };
        let of_b = |tile: usize, band: usize| {
            Tile::from_fn(|rank, feature| weight(b, band * BLOCK + feature, tile * TILE + rank))
        };
        let (inputs, outputs) = (a.columns / BLOCK, b.rows / BLOCK);
        self.a.extend((0..tiles * inputs).map(|at| of_a(at / inputs, at % inputs)));
        self.scales.resize(first_tile + tiles, *scale);
        let b = (0..outputs * tiles).map(|at| of_b(at % tiles, at / tiles)).collect();
        self.members.push(Some(Member { first_tile, tiles, b }));
    }
}

impl Reduced<'_> {
    /// The second half: adds the update to one band of the group's `member`th matrix's product.
    pub fn add(&self, member: usize, band: usize, out: &mut [Block]) {
        if let Some(Some(Member { first_tile, tiles, b })) = self.group.members.get(member) {
            let (b, low) = (&b[band * tiles..][..*tiles], &self.low[*first_tile..]);
            self.isa.project_up(b, low, self.group.scales.len(), out);
        }
    }
}

/// Zero outside the factor, which pads its rank to whole tiles.
fn weight(factor: &Factor<'_>, row: usize, column: usize) -> f16 {
    let index = row * factor.columns + column;
    match factor.values {
        _ if row >= factor.rows || column >= factor.columns => f16::ZERO,
        Values::F16(values) => f16::from_le_bytes(values[index]),
        Values::F32(values) => f16::from_f32(f32::from_le_bytes(values[index])),
    }
}

fn mismatch(detail: String) -> Error {
    Error::BadAdapter(format!("it was made for another model: {detail}"))
}
