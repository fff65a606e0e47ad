//! The JSON that AKG writes beside a kernel: its entry, launch sizes, workspaces and symbolic shapes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// `K.json`, with `K_shape_info.json` where that has not been merged into it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub exists: bool,
    pub kernel_name: Option<String>,
    #[serde(rename = "is_dynamic")]
    pub is_dynamic: Option<bool>,
    pub block_dim: Option<u32>,
    pub bin_file_suffix: Option<String>,
    pub workspace: Workspace,
    host_shapes: Vec<Vec<String>>,
    device_shapes: Vec<Vec<String>>,
    runtime_vars: Vec<Tile>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Default, Deserialize)]
pub struct Workspace {
    /// The size of each workspace, in bytes.
    pub size: Vec<usize>,
}

/// A tile size that is chosen at run time. The compiler writes `prime` wherever it means that size, and its
/// negative for a second argument that takes the negated size.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tile {
    prime: i64,
    arg_index: i64,
}

/// The values of a kernel's symbols and tiles for one set of arguments.
#[derive(Default)]
pub struct Sizes {
    symbols: HashMap<String, usize>,
    /// Each prime with its size, in the order of the arguments.
    pub tiles: Vec<(i64, i64)>,
}

impl Metadata {
    pub fn beside(kernel: &Path, name: &str) -> Result<Self> {
        let own = kernel.with_extension("json");
        let is_library = kernel.file_name().is_some_and(|file| *file == *format!("lib{name}.so"));
        let path = if is_library { kernel.with_file_name(format!("{name}.json")) } else { own };
        let found: Option<Self> = read(&path)?;
        let mut metadata = Self { exists: found.is_some(), path, ..found.unwrap_or_default() };
        if metadata.host_shapes.is_empty()
            && let Some(Self { host_shapes, device_shapes, runtime_vars, .. }) =
                read(&metadata.sibling("_shape_info.json"))?
        {
            metadata = Self { host_shapes, device_shapes, runtime_vars, ..metadata };
        }
        Ok(metadata)
    }

    fn sibling(&self, ending: &str) -> PathBuf {
        let mut path = self.path.with_extension("").into_os_string();
        path.push(ending);
        path.into()
    }

    /// Turns the arguments' `shapes` into those that the kernel sees, in which axes may be merged.
    pub fn bind(&self, shapes: &mut [Vec<usize>]) -> Result<Sizes> {
        let mut sizes = Sizes::default();
        if self.host_shapes.is_empty() {
            return Ok(sizes);
        }
        let counts = [self.host_shapes.len(), self.device_shapes.len()];
        ensure!(
            counts == [shapes.len(); 2],
            "hostShapes and deviceShapes have {counts:?} tensors, and the case {}",
            shapes.len()
        );
        for (symbols, shape) in self.host_shapes.iter().zip(&*shapes) {
            sizes.symbols.extend(symbols.iter().cloned().zip(shape.iter().copied()));
        }
        for (symbols, shape) in self.device_shapes.iter().zip(shapes) {
            let seen: Vec<usize> =
                symbols.iter().map(|symbol| sizes.product(symbol)).collect::<Result<_>>()?;
            let count = seen.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent));
            ensure!(
                count == Some(shape.iter().product()),
                "deviceShapes: {symbols:?} is {seen:?}, for a tensor of {shape:?}"
            );
            *shape = seen;
        }
        Ok(sizes)
    }

    /// Adds the tile sizes: those `given`, or else those that AKG's solver left beside the kernel.
    pub fn choose_tiles(&self, given: &[u32], sizes: &mut Sizes) -> Result<()> {
        let mut tiles: Vec<&Tile> = self.runtime_vars.iter().collect();
        tiles.sort_by_key(|tile| tile.arg_index);
        let free: Vec<&Tile> = tiles.iter().copied().filter(|tile| tile.prime > 0).collect();
        let (file, mut values): (_, Vec<i64>) =
            (self.sibling("_runtime_arg.txt"), given.iter().map(|&size| size.into()).collect());
        if values.is_empty() {
            let solved: BTreeMap<i64, i64> = read(&file)?.unwrap_or_default();
            values = free.iter().filter_map(|tile| solved.get(&tile.arg_index).copied()).collect();
        }
        ensure!(
            free.is_empty() || values.len() == free.len(),
            "the kernel takes tile sizes for argIndex {:?}, and {} are given; supply them with --tiles, or in {} beside it",
            free.iter().map(|tile| tile.arg_index).collect::<Vec<_>>(),
            values.len(),
            file.file_name().unwrap_or_default().display()
        );
        for tile in tiles {
            let at = free.iter().position(|free| Some(free.prime) == tile.prime.checked_abs());
            let at =
                at.with_context(|| format!("runtimeVars: the prime {} has no positive twin", tile.prime))?;
            ensure!(values[at] > 0, "{}: {} is no tile size", file.display(), values[at]);
            sizes.tiles.push((tile.prime, values[at] * tile.prime.signum()));
        }
        Ok(())
    }

    /// The three extents named `axis`: `blockIdx` for the grid, or `threadIdx` for a block.
    pub fn extents(&self, axis: &str, sizes: &Sizes) -> Result<[u32; 3]> {
        let mut extents = [1; 3];
        for (extent, key) in extents.iter_mut().zip(["x", "y", "z"].map(|letter| format!("{axis}.{letter}")))
        {
            let value = self.others.get(&key).with_context(|| format!("there is no \"{key}\""))?;
            let count = match value.as_array().map(Vec::as_slice) {
                Some([Value::String(symbol), tile]) => {
                    let length = sizes.product(symbol)?;
                    sizes.number(tile).map(|tile| length.div_ceil(tile))
                }
                _ => sizes.number(value),
            };
            let Some(count @ 1..) = count.and_then(|count| u32::try_from(count).ok()) else {
                bail!("\"{key}\": {} cannot be launched", cli::excerpt(&value.to_string(), 80))
            };
            *extent = count;
        }
        Ok(extents)
    }
}

impl Sizes {
    /// The value of a text such as `s0*1024`.
    fn product(&self, text: &str) -> Result<usize> {
        text.split('*').map(str::trim).try_fold(1_usize, |product, factor| {
            let value = factor.parse().ok().or_else(|| self.symbols.get(factor).copied());
            let value = value.with_context(|| {
                format!("the symbol \"{}\" is not in hostShapes", cli::excerpt(factor, 80))
            })?;
            product.checked_mul(value).with_context(|| format!("{} is too large", cli::excerpt(text, 80)))
        })
    }

    /// A number above 0, or the tile size that it stands for.
    fn number(&self, value: &Value) -> Option<usize> {
        let number = value.as_i64()?;
        let size = self.tiles.iter().find(|(prime, _)| *prime == number).map_or(number, |&(_, size)| size);
        usize::try_from(size).ok().filter(|&size| size > 0)
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if !path.exists() {
        return Ok(None);
    }
    serde_json::from_str(&config::Source::read(path)?.text)
        .map_err(|error| anyhow!("{}: {error}", path.display()))
}
