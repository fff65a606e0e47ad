//! An `.info` file, as it is written. Unknown keys are ignored.

use anyhow::{Result, anyhow};
use config::Source;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use tensor::DType;

#[derive(Deserialize)]
struct Raw<'a> {
    op: String,
    #[serde(default)]
    process: String,
    input_desc: Option<Vec<Vec<Port>>>,
    output_desc: Vec<Port>,
    #[serde(borrow)]
    op_desc: Vec<&'a RawValue>,
    #[serde(default)]
    target_info: Value,
}

pub struct File {
    pub name: String,
    pub process: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub operators: Vec<Operator>,
    /// The CPU's vector extension.
    pub feature: String,
}

/// A tensor where it is declared or used.
#[derive(Deserialize)]
pub struct Port {
    pub tensor_name: String,
    pub shape: Vec<i64>,
    pub data_type: String,
    pub format: Option<String>,
    pub symbolic_shape: Option<Vec<String>>,
    /// The tensor's numbers, if it is a constant.
    pub value: Option<Value>,
}

#[derive(Deserialize)]
pub struct Operator {
    pub name: String,
    #[serde(rename = "input_desc", default, deserialize_with = "flattened")]
    pub inputs: Vec<Port>,
    #[serde(rename = "output_desc")]
    pub outputs: Vec<Port>,
    /// The attributes, as a list of names and values. An operator with none may also have null or `{}`.
    #[serde(default)]
    attr: Value,
    /// Where the operator starts in the file's text.
    #[serde(skip)]
    pub offset: usize,
}

fn flattened<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Port>, D::Error> {
    Ok(Option::<Vec<Vec<Port>>>::deserialize(deserializer)?.into_iter().flatten().flatten().collect())
}

impl File {
    pub fn parse(source: &Source) -> Result<Self> {
        let cause = |error: &serde_json::Error| {
            error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
        };
        let raw: Raw<'_> = serde_json::from_str(&source.text).map_err(|error| {
            anyhow!(
                "{}:{}: not an AKG case: {} at column {}",
                source.name,
                error.line(),
                cause(&error),
                error.column()
            )
        })?;
        let operator = |(number, text): (usize, &&RawValue)| {
            let offset = text.get().as_ptr().addr() - source.text.as_ptr().addr();
            let parsed = serde_json::from_str(text.get()).map(|operator| Operator { offset, ..operator });
            parsed.map_err(|error| {
                let name = serde_json::from_str::<Value>(text.get())
                    .map(|all| all["name"].as_str().unwrap_or("?").to_owned());
                source.error_at(
                    offset,
                    format!(
                        "operator {} ({}): {}",
                        number + 1,
                        excerpt(&name.unwrap_or_default()),
                        cause(&error)
                    ),
                )
            })
        };
        Ok(Self {
            operators: raw.op_desc.iter().enumerate().map(operator).collect::<Result<_>>()?,
            feature: raw.target_info["feature"].as_str().unwrap_or_default().into(),
            inputs: raw.input_desc.into_iter().flatten().flatten().collect(),
            outputs: raw.output_desc,
            name: raw.op,
            process: raw.process,
        })
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Port> {
        self.inputs.iter().chain(&self.outputs)
    }
}

impl Port {
    /// Its type and shape, in which `[]` is `[1]`.
    pub fn layout(&self) -> Result<(DType, Vec<usize>), String> {
        let name = excerpt(&self.tensor_name);
        let dtype = DType::parse(&self.data_type).map_err(|cause| format!("{name}: {cause}"))?;
        let shape: Option<Vec<usize>> = self.shape.iter().map(|&extent| extent.try_into().ok()).collect();
        let shape = shape
            .filter(|shape| tensor::size_of(dtype, shape).is_some() && shape.len() <= tensor::RANK_LIMIT / 2);
        let shape = shape.ok_or_else(|| {
            format!("{name}: the shape {:.200} is unknown or beyond the limits", format!("{:?}", self.shape))
        })?;
        Ok((dtype, if shape.is_empty() { vec![1] } else { shape }))
    }

    pub fn is_fractal(&self) -> bool {
        self.format.as_deref() == Some("FRACTAL_NZ")
    }
}

impl Operator {
    pub fn attribute(&self, name: &str) -> Option<&Value> {
        let listed = self.attr.as_array().into_iter().flatten().find(|attribute| attribute["name"] == name);
        listed.map(|attribute| &attribute["value"]).or(self.attr.get(name))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| *value == true || *value == 1)
            || self.text(name).eq_ignore_ascii_case("true")
    }

    pub fn text(&self, name: &str) -> &str {
        self.attribute(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// The attribute, or else the constant that version 2 passes as the numbered input.
    pub fn optional_integers(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>, String> {
        let constant = self.inputs.get(input).and_then(|port| port.value.as_ref().map(|value| (port, value)));
        let own = self.attribute(name).filter(|value| !value.is_null());
        let value = match (
            own.filter(|value| constant.is_none() || value.as_array().is_none_or(|items| !items.is_empty())),
            constant,
        ) {
            (Some(value), _) => value,
            // AKG writes an empty list with the shape [0] and an arbitrary value.
            (None, Some((port, _))) if port.shape == [0] => return Ok(Some(Vec::new())),
            (None, Some((_, value))) => value,
            (None, None) => return Ok(None),
        };
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let integers: Option<Vec<i64>> = items.iter().map(Value::as_i64).collect();
        integers
            .map(Some)
            .ok_or_else(|| format!("{name} must be whole numbers, not {}", excerpt(&value.to_string())))
    }

    pub fn integers(&self, name: &str, input: usize) -> Result<Vec<i64>, String> {
        self.optional_integers(name, input)?
            .ok_or_else(|| format!("{name} is neither an attribute nor a constant input"))
    }

    /// An axis of a tensor with `rank` axes, which may count from the end.
    pub fn axis(&self, input: usize, rank: usize, usual: i64) -> Result<usize, String> {
        let given = self.optional_integers("axis", input)?;
        axis_within(given.and_then(|axes| axes.first().copied()).unwrap_or(usual), rank)
    }
}

/// The input number to pass for an attribute that is never given as an input.
pub const NO_INPUT: usize = usize::MAX;

pub fn axis_within(axis: i64, rank: usize) -> Result<usize, String> {
    let place = if axis < 0 { axis.saturating_add(rank as i64) } else { axis };
    usize::try_from(place)
        .ok()
        .filter(|&place| place < rank)
        .ok_or_else(|| format!("there is no axis {axis} among {rank}"))
}

/// The start of some text of the file, on one line, for quoting in an error.
pub fn excerpt(text: &str) -> String {
    format!("{:.60}", text.replace(char::is_control, " "))
}
