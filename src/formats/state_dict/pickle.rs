//! Python's pickles of protocols 2 to 5, read as plain data. A call is only noted, never made.
//!
//! Objects refer to each other by index, so that neither cycles nor depth cost any recursion.

use super::cursor::Cursor;
use super::damaged;
use crate::error::{Error, Result};
use crate::numerics::memory;

/// It bounds the time and the memory too: a step makes at most one object.
const MAX_STEPS: usize = 4_000_000;
const WHAT: &str = "a pickle's objects";

/// The index of an object.
pub(super) type Id = usize;

pub(super) enum Object<'a> {
    Integer(i64),
    Text(&'a [u8]),
    /// A module, and a name in it.
    Global(&'a [u8], &'a [u8]),
    /// A tuple, list or set.
    Sequence(Vec<Id>),
    /// Keys and values by turns.
    Dictionary(Vec<Id>),
    /// With the items that were then set, as those of an `OrderedDict` are.
    Call {
        function: Id,
        arguments: Id,
        items: Vec<Id>,
    },
    /// What stands for data outside the pickle.
    Persistent(Id),
    Other,
}

pub(super) struct Pickle<'a> {
    pub objects: Vec<Object<'a>>,
    pub root: Id,
}

/// The opcodes, by their names in Python's `pickletools`.
mod code {
    pub const MARK: u8 = b'(';
    pub const EMPTY_TUPLE: u8 = b')';
    pub const STOP: u8 = b'.';
    pub const POP: u8 = b'0';
    pub const POP_MARK: u8 = b'1';
    pub const BINBYTES: u8 = b'B';
    pub const SHORT_BINBYTES: u8 = b'C';
    pub const BINFLOAT: u8 = b'G';
    pub const BININT: u8 = b'J';
    pub const BININT1: u8 = b'K';
    pub const BININT2: u8 = b'M';
    pub const NONE: u8 = b'N';
    pub const BINPERSID: u8 = b'Q';
    pub const REDUCE: u8 = b'R';
    pub const BINSTRING: u8 = b'T';
    pub const SHORT_BINSTRING: u8 = b'U';
    pub const BINUNICODE: u8 = b'X';
    pub const EMPTY_LIST: u8 = b']';
    pub const APPEND: u8 = b'a';
    pub const BUILD: u8 = b'b';
    pub const GLOBAL: u8 = b'c';
    pub const APPENDS: u8 = b'e';
    pub const BINGET: u8 = b'h';
    pub const LONG_BINGET: u8 = b'j';
    pub const BINPUT: u8 = b'q';
    pub const LONG_BINPUT: u8 = b'r';
    pub const SETITEM: u8 = b's';
    pub const TUPLE: u8 = b't';
    pub const SETITEMS: u8 = b'u';
    pub const EMPTY_DICT: u8 = b'}';
    pub const PROTO: u8 = 0x80;
    pub const NEWOBJ: u8 = 0x81;
    pub const TUPLE1: u8 = 0x85;
    pub const TUPLE3: u8 = 0x87;
    pub const NEWTRUE: u8 = 0x88;
    pub const NEWFALSE: u8 = 0x89;
    pub const LONG1: u8 = 0x8a;
    pub const LONG4: u8 = 0x8b;
    pub const SHORT_BINUNICODE: u8 = 0x8c;
    pub const BINUNICODE8: u8 = 0x8d;
    pub const BINBYTES8: u8 = 0x8e;
    pub const EMPTY_SET: u8 = 0x8f;
    pub const ADDITEMS: u8 = 0x90;
    pub const FROZENSET: u8 = 0x91;
    pub const NEWOBJ_EX: u8 = 0x92;
    pub const STACK_GLOBAL: u8 = 0x93;
    pub const MEMOIZE: u8 = 0x94;
    pub const FRAME: u8 = 0x95;
    pub const BYTEARRAY8: u8 = 0x96;
}

impl<'a> Pickle<'a> {
    /// Leaves the cursor just past it.
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut machine = Machine::default();
        for _ in 0..MAX_STEPS {
            let opcode = cursor.take(1)?[0];
            if opcode == code::STOP {
                let [root] = machine.pop()?;
                return Ok(Self { objects: machine.objects, root });
            }
            if let Some(object) = machine.step(opcode, cursor)? {
                push(&mut machine.stack, machine.objects.len())?;
                push(&mut machine.objects, object)?;
            }
        }
        Err(Error::Format(format!(
            "its pickle has more than {MAX_STEPS} instructions; save the state_dict alone"
        )))
    }

    pub(super) fn sequence(&self, id: Id) -> Option<&[Id]> {
        if let Object::Sequence(items) = &self.objects[id] { Some(items) } else { None }
    }

    pub(super) fn text(&self, id: Id) -> Option<&'a [u8]> {
        if let Object::Text(text) = self.objects[id] { Some(text) } else { None }
    }

    pub(super) fn size(&self, id: Id) -> Option<usize> {
        if let Object::Integer(number) = self.objects[id] { number.try_into().ok() } else { None }
    }
}

#[derive(Default)]
struct Machine<'a> {
    objects: Vec<Object<'a>>,
    stack: Vec<Id>,
    /// Heights of the stack.
    marks: Vec<usize>,
    memo: Vec<Option<Id>>,
}

impl<'a> Machine<'a> {
    /// Returns the object that is to go on the stack, if the step makes one.
    fn step(&mut self, opcode: u8, cursor: &mut Cursor<'a>) -> Result<Option<Object<'a>>> {
        use code::*;
        Ok(Some(match opcode {
            NONE | NEWTRUE | NEWFALSE => Object::Other,
            BINFLOAT => cursor.take(size_of::<f64>()).map(|_| Object::Other)?,
            BININT1 => Object::Integer(cursor.number(1)? as i64),
            BININT2 => Object::Integer(cursor.number(2)? as i64),
            BININT => signed(cursor.take(4)?),
            LONG1 => signed(cursor.counted(1)?),
            LONG4 => signed(cursor.counted(4)?),
            SHORT_BINUNICODE | SHORT_BINSTRING | SHORT_BINBYTES => Object::Text(cursor.counted(1)?),
            BINUNICODE | BINSTRING | BINBYTES => Object::Text(cursor.counted(4)?),
            BINUNICODE8 | BINBYTES8 | BYTEARRAY8 => Object::Text(cursor.counted(8)?),
            EMPTY_TUPLE | EMPTY_LIST | EMPTY_SET => Object::Sequence(Vec::new()),
            EMPTY_DICT => Object::Dictionary(Vec::new()),
            TUPLE | FROZENSET => Object::Sequence(self.pop_marked()?),
            TUPLE1..=TUPLE3 => Object::Sequence(self.pop_many(usize::from(opcode - TUPLE1) + 1)?),
            GLOBAL => Object::Global(cursor.line()?, cursor.line()?),
            STACK_GLOBAL => match self.pop()?.map(|id| &self.objects[id]) {
                [Object::Text(module), Object::Text(name)] => Object::Global(module, name),
                _ => return Err(malformed()),
            },
            REDUCE | NEWOBJ => {
                let [function, arguments] = self.pop()?;
                Object::Call { function, arguments, items: Vec::new() }
            }
            NEWOBJ_EX => {
                let [function, arguments, _keywords] = self.pop()?;
                Object::Call { function, arguments, items: Vec::new() }
            }
            BINPERSID => Object::Persistent(self.pop::<1>()?[0]),
            _ => return self.rearrange(opcode, cursor).map(|()| None),
        }))
    }

    /// The steps that make no object.
    fn rearrange(&mut self, opcode: u8, cursor: &mut Cursor<'a>) -> Result<()> {
        use code::*;
        match opcode {
            PROTO => cursor.take(1).map(drop),
            FRAME => cursor.take(size_of::<u64>()).map(drop),
            MARK => push(&mut self.marks, self.stack.len()),
            // The state that BUILD gives an object is no part of a state_dict.
            POP | BUILD => self.pop::<1>().map(drop),
            POP_MARK => self.pop_marked().map(drop),
            APPEND => self.pop::<1>().and_then(|item| self.extend(&item)),
            SETITEM => self.pop::<2>().and_then(|pair| self.extend(&pair)),
            APPENDS | SETITEMS | ADDITEMS => {
                self.pop_marked().and_then(|items| self.extend(&items))
            }
            BINPUT => self.remember(cursor.number(1)?),
            LONG_BINPUT => self.remember(cursor.number(4)?),
            MEMOIZE => self.remember(self.memo.len()),
            BINGET => self.recall(cursor.number(1)?),
            LONG_BINGET => self.recall(cursor.number(4)?),
            _ => Err(damaged(format!("its pickle has the unknown instruction {opcode:#04x}"))),
        }
    }

    fn pop<const COUNT: usize>(&mut self) -> Result<[Id; COUNT]> {
        let top = *self.stack.last_chunk().ok_or_else(malformed)?;
        self.stack.truncate(self.stack.len() - COUNT);
        Ok(top)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>> {
        let first = self.stack.len().checked_sub(count).ok_or_else(malformed)?;
        memory::collected(self.stack.drain(first..), WHAT)
    }

    fn pop_marked(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|height| self.stack.len().checked_sub(height));
        self.pop_many(count.ok_or_else(malformed)?)
    }

    fn extend(&mut self, more: &[Id]) -> Result<()> {
        let top = *self.stack.last().ok_or_else(malformed)?;
        let (Object::Sequence(items) | Object::Dictionary(items) | Object::Call { items, .. }) =
            &mut self.objects[top]
        else {
            return Err(malformed());
        };
        memory::grow(items, more.len(), WHAT)?;
        items.extend(more);
        Ok(())
    }

    fn remember(&mut self, slot: usize) -> Result<()> {
        // Python 3 fills the slots in order from 0, and Python 2 from 1.
        if slot > self.memo.len() + 1 {
            return Err(malformed());
        }
        while self.memo.len() <= slot {
            push(&mut self.memo, None)?;
        }
        self.memo[slot] = self.stack.last().copied();
        Ok(())
    }

    fn recall(&mut self, slot: usize) -> Result<()> {
        push(&mut self.stack, self.memo.get(slot).copied().flatten().ok_or_else(malformed)?)
    }
}

fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    memory::grow(values, 1, WHAT)?;
    values.push(value);
    Ok(())
}

/// Two's complement, little-endian. No size needs more than eight bytes.
fn signed(bytes: &[u8]) -> Object<'static> {
    let is_negative = bytes.last().is_some_and(|&byte| byte.cast_signed() < 0);
    let mut padded = [if is_negative { u8::MAX } else { 0 }; size_of::<i64>()];
    let Some(digits) = padded.get_mut(..bytes.len()) else { return Object::Other };
    digits.copy_from_slice(bytes);
    Object::Integer(i64::from_le_bytes(padded))
}

fn malformed() -> Error {
    damaged("its pickle is malformed")
}
