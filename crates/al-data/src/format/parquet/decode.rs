//! Turns the stored values of one Parquet column into cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Decimal};
use parquet::record::Field;
use parquet::schema::types::ColumnDescriptor;

use super::damaged;
use crate::error::Result;
use crate::format::values::Value;

/// The values of some rows, one row after another, and how many each row has.
pub(super) struct Decoded {
    pub values: Vec<Value>,
    pub lengths: Vec<usize>,
}

/// Up to `n_rows` further rows, or `None` if the column holds neither numbers nor text.
pub(super) fn decode(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    n_rows: usize,
) -> Result<Option<Decoded>> {
    let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
    let is_unsigned =
        [ConvertedType::UINT_32, ConvertedType::UINT_64].contains(&column.converted_type());
    // Dates are never features, but are told from numbers and shown as dates.
    let moment = |millis: i64| Some(Value::text(Field::TimestampMillis(millis)));
    let integer = |value: i64| match column.logical_type_ref() {
        _ if is_decimal => Some(Value::Double(
            value as f64 / 10_f64.powi(column.type_scale()),
        )),
        _ if is_unsigned && value < 0 => Some(Value::text(value.cast_unsigned())),
        Some(LogicalType::Date) => moment(value.saturating_mul(86_400_000)),
        Some(LogicalType::Timestamp(kind)) => moment(in_millis(value, &kind.unit)),
        Some(LogicalType::Time(kind)) => moment(in_millis(value, &kind.unit)),
        _ => Some(Value::Integer(value)),
    };
    let bytes = |bytes: &[u8]| match (column.logical_type_ref(), bytes) {
        (_, [_, ..])
            if is_decimal && (0..column.type_precision()).contains(&column.type_scale()) =>
        {
            let decimal =
                Decimal::from_bytes(bytes.into(), column.type_precision(), column.type_scale());
            Some(Value::text(Field::Decimal(decimal)))
        }
        (Some(LogicalType::Float16), &[low, high]) => {
            Some(Value::Single(half::f16::from_le_bytes([low, high]).into()))
        }
        (Some(LogicalType::Uuid), _) => Some(Value::text(format_args!(
            "{:032x}",
            u128::from_be_bytes(bytes.try_into().ok()?)
        ))),
        _ => Some(Value::Text(str::from_utf8(bytes).ok()?.into())),
    };
    match reader {
        _ if column.max_rep_level() > 1 => Ok(None),
        ColumnReader::BoolColumnReader(it) => read_levels(it, column, n_rows, |&value| {
            Some(Value::Integer(value.into()))
        }),
        ColumnReader::Int32ColumnReader(it) => read_levels(it, column, n_rows, |&value| {
            integer(if is_unsigned {
                value.cast_unsigned().into()
            } else {
                value.into()
            })
        }),
        ColumnReader::Int64ColumnReader(it) => {
            read_levels(it, column, n_rows, |&value| integer(value))
        }
        ColumnReader::Int96ColumnReader(it) => {
            read_levels(it, column, n_rows, |value| moment(value.to_millis()))
        }
        ColumnReader::FloatColumnReader(it) => {
            read_levels(it, column, n_rows, |&value| Some(Value::Single(value)))
        }
        ColumnReader::DoubleColumnReader(it) => {
            read_levels(it, column, n_rows, |&value| Some(Value::Double(value)))
        }
        ColumnReader::ByteArrayColumnReader(it) => {
            read_levels(it, column, n_rows, |value| bytes(value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(it) => {
            read_levels(it, column, n_rows, |value| bytes(value.data()))
        }
    }
}

/// Parquet stores only the values that are there. Its levels say where each belongs.
fn read_levels<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    n_rows: usize,
    convert: impl Fn(&T::T) -> Option<Value>,
) -> Result<Option<Decoded>> {
    let (mut defined, mut repeated, mut stored) = (Vec::new(), Vec::new(), Vec::new());
    let read = reader.read_records(n_rows, Some(&mut defined), Some(&mut repeated), &mut stored);
    let (_, _, n_levels) = read.map_err(damaged)?;
    defined.resize(n_levels, 0);
    repeated.resize(n_levels, 0);
    let (mut stored, mut values) = (stored.iter(), Vec::with_capacity(n_levels));
    let mut lengths = Vec::with_capacity(n_rows);
    for (defined, repeated) in defined.into_iter().zip(repeated) {
        if repeated == 0 {
            lengths.push(0);
        }
        let is_in_a_list = defined >= column.repeated_ancestor_def_level();
        let Some(length) = lengths.last_mut().filter(|_| is_in_a_list) else {
            continue;
        };
        *length += 1;
        let value = match defined == column.max_def_level() {
            true => stored.next().and_then(&convert),
            false => Some(Value::Missing),
        };
        let Some(value) = value else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Decoded { values, lengths }))
}

fn in_millis(value: i64, unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => value,
        TimeUnit::MICROS => value / 1_000,
        TimeUnit::NANOS => value / 1_000_000,
    }
}
