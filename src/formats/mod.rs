//! Files to and from plain arrays.

pub(crate) mod aqua;
pub(crate) mod bulk;
pub mod catalogue;
mod damage;
mod draft_file;
pub(crate) mod file;
mod fortran_number;
mod hdf5;
pub mod header_keys;
pub(crate) mod opacity;
pub(crate) mod row_file;
pub(crate) mod spectrum;
pub(crate) mod state_dict;
pub(crate) mod table;
pub(crate) mod tensor_file;
