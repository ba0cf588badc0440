//! The info table as JavaScript sees it. lib/core/info.ts makes a property of each row.

use napi::bindgen_prelude::{ToNapiValue, Unknown};
use napi_derive::napi;

use crate::cl::element::MAX_SAFE_INTEGER;
use crate::cl::error::{Error, Result, range_error};
use crate::cl::info::decode::{Decoder, Info};
use crate::cl::info::row::Row;
use crate::cl::info::{names, objects};
use crate::node::class::Class;
use crate::node::convert::arguments::argument;
use crate::node::convert::output::{ByteArray, Frozen};
use crate::node::convert::wrapper::AnyReceiver;

#[napi(object, object_from_js = false, namespace = "internal")]
pub struct InfoRow {
    pub name: String,
    /// Whether the answer can change, so that it must not be cached.
    pub is_live: bool,
}

#[napi(catch_unwind, namespace = "internal")]
pub fn info_rows(of: Class) -> Vec<InfoRow> {
    of.info_rows().map(|row| InfoRow { name: row.name(), is_live: row.live }).collect()
}

fn find_unsafe_integer(info: &Info) -> Option<u64> {
    match info {
        Info::Number(number) => Some(*number).filter(|number| *number > MAX_SAFE_INTEGER),
        Info::List(items) => items.iter().find_map(find_unsafe_integer),
        Info::Record(fields) => fields.iter().find_map(|(_, field)| find_unsafe_integer(field)),
        _ => None,
    }
}

/// The answer to the row `index` of the wrapper's class. With `fresh`, the driver is asked again.
#[napi(catch_unwind, namespace = "internal")]
pub fn read_info(
    wrapper: AnyReceiver<'_>,
    index: u32,
    fresh: bool,
    allows_bigint: bool,
) -> Result<Unknown<'_>> {
    let (value, resource) = (wrapper.value, wrapper.slot.resource()?);
    let row = wrapper
        .slot
        .class
        .info_rows()
        .nth(index as usize)
        .ok_or_else(|| Error::Internal("no such row".into()))?;
    let info = match row.decoder {
        _ if !resource.capabilities().map_or(Ok(true), |it| it.passes(row.gate))? => Info::Missing,
        Decoder::Stored(_) => return Ok(value.stored(&row.name())?.unknown),
        Decoder::Computed(_) => return resource.computed_info(value.js.env(), value.object()),
        _ => resource
            .recorded_info(row.code)
            .map_or_else(|| row.read_ungated(|code| resource.ask(code, fresh || row.live)), Ok)?,
    };
    match find_unsafe_integer(&info) {
        Some(number) if !allows_bigint => {
            Err(range_error!("{number} is above 2^53; getInfo gives it as a bigint"))
        }
        _ => Ok(Frozen(info).into_unknown(value.js.env())?),
    }
}

argument!(QueryCode(u32), "the code");

/// The driver's bytes for any query.
#[napi(catch_unwind, namespace = "internal")]
pub fn read_raw_info(wrapper: AnyReceiver, code: QueryCode) -> Result<ByteArray> {
    wrapper.slot.resource()?.ask(code.0, true).map(ByteArray)
}

/// A property or a type, for scripts/typings/.
#[napi(object, object_from_js = false, namespace = "internal")]
pub struct Declaration {
    /// The class or interface that has the property; missing for a type.
    pub owner: Option<String>,
    pub name: String,
    pub typing: String,
    pub doc: String,
    /// The text by which it is found in src/cl/info/.
    pub constant: String,
}

/// All that the info table adds to the typings.
#[napi(catch_unwind, namespace = "internal")]
pub fn declare_info() -> Vec<Declaration> {
    let property = |(owner, row): (&str, &Row)| Declaration {
        owner: Some(owner.into()),
        name: row.name(),
        typing: row.typing(),
        doc: row.doc.into(),
        constant: row.constant.into(),
    };
    let union = |names: &&names::Names| Declaration {
        owner: None,
        name: names.typing.into(),
        typing: names.entries().map(|(name, _)| format!("'{name}'")).collect::<Vec<_>>().join(" | "),
        doc: names.doc.into(),
        constant: names.typing.into(),
    };
    let of_classes = Class::ALL.iter().flat_map(|class| class.info_rows().map(|row| (class.name(), row)));
    let records = [("BuildInfo", objects::BUILD), ("WorkGroupInfo", objects::WORK_GROUP)];
    let of_records = records.into_iter().flat_map(|(name, rows)| rows.iter().map(move |row| (name, row)));
    of_classes.chain(of_records).map(property).chain(names::ALL.iter().map(union)).collect()
}
