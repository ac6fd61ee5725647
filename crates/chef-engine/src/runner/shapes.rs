//! The engine's side of `chef_add_shape`.

use super::hypercall::misuse;
use super::{End, Runner};
use crate::InputValue;
use crate::abi::kind;
use crate::inputs::{InputKind, decode};
use crate::shape::Part;
use std::rc::Rc;

impl Runner {
    pub(super) fn add_shape(&mut self) -> Result<(), End> {
        let (len, name) = (self.argument(1)? as usize, self.argument(2)?);
        let (name, code) = (self.c_string(name)?, self.argument(3)? as u32);
        let part = match (Part::container(code, len), InputKind::new(code, len)) {
            (Some(container), _) => container,
            (_, Some(kind)) => {
                let (address, len) = self.buffer_arguments()?;
                Part::Scalar(decode(kind, &self.peek(address, len)?))
            }
            _ if code == kind::NONE => Part::Scalar(InputValue::None),
            _ => return Err(misuse(format!("no shape of kind {code} has length {len}"))),
        };
        let shapes = &mut Rc::make_mut(&mut self.path.state.inputs).shapes;
        shapes.add_part(name, part.clone()).map_err(misuse)?;
        let (given, place) = (self.given.as_mut(), shapes.latest_place());
        match given.is_none_or(|given| given.passes(place, None) || given.has(place, &part)) {
            true => Ok(()),
            false => Err(End::Dropped),
        }
    }
}
