//! What a kernel's parameters are, and so what each one takes.

use std::ptr::null;
use std::sync::Arc;

use super::kernel::create_handle;
use crate::cl::driver::call;
use crate::cl::element::Element;
use crate::cl::error::Result;
use crate::cl::handle::Handle;
use crate::cl::info::{Info, Subject, names};
use crate::cl::sys::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Takes {
    /// A scalar, or a vector of so many lanes.
    Numbers(Element, usize),
    /// A global or constant pointer, to a built-in type if known.
    Pointer(Option<Element>),
    Local,
    Image(cl_mem_object_type),
    Sampler,
    Pipe,
    Queue,
    /// A struct or typedef.
    Bytes,
    /// The driver gave no signature, but told this much.
    Unknown {
        is_pointer: bool,
    },
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub address_space: cl_uint,
    pub access: cl_uint,
    pub qualifiers: cl_uint,
    /// The size of a struct or typedef, once measured.
    pub size: Option<usize>,
    pub takes: Takes,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

fn classify(type_name: &str, address_space: cl_uint, access: cl_uint, qualifiers: cl_uint) -> Takes {
    let base = type_name.trim_end_matches(['*', ' ']);
    let image = match base.rsplit(' ').next().unwrap_or_default().replace("_depth", "").as_str() {
        "image1d_t" => CL_MEM_OBJECT_IMAGE1D,
        "image1d_array_t" => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        "image1d_buffer_t" => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        "image2d_t" => CL_MEM_OBJECT_IMAGE2D,
        "image2d_array_t" => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        "image3d_t" => CL_MEM_OBJECT_IMAGE3D,
        _ => 0,
    };
    match address_space {
        _ if qualifiers & CL_KERNEL_ARG_TYPE_PIPE != 0 => Takes::Pipe,
        // An image behind a typedef is known by its access qualifier; its kind is then 0.
        _ if image != 0 || (access != CL_KERNEL_ARG_ACCESS_NONE && !type_name.ends_with('*')) => {
            Takes::Image(image)
        }
        _ if base == "sampler_t" => Takes::Sampler,
        _ if base == "queue_t" => Takes::Queue,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Takes::Local,
        CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => {
            Takes::Pointer(Element::parse(base).map(|it| it.0))
        }
        _ => Element::parse(base).map_or(Takes::Bytes, |(element, lanes)| Takes::Numbers(element, lanes)),
    }
}

impl Parameter {
    pub fn new(
        name: String,
        type_name: String,
        address_space: cl_uint,
        access: cl_uint,
        qualifiers: cl_uint,
    ) -> Self {
        let takes = classify(&type_name, address_space, access, qualifiers);
        Self { name, type_name, address_space, access, qualifiers, size: None, takes }
    }

    fn read(kernel: &Handle, index: cl_uint) -> Result<Self> {
        let about = Subject::Argument(kernel.raw(), index);
        let type_name = match about.text(CL_KERNEL_ARG_TYPE_NAME) {
            Err(error) if error.status() == Some(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => String::new(),
            answer => answer?,
        };
        if type_name.is_empty() {
            // Only a pointer takes no value. A number given for one would be used as an address.
            let is_pointer = call!(clSetKernelArg(kernel.raw(), index, size_of::<cl_mem>(), null())).is_ok();
            return Ok(Self {
                takes: Takes::Unknown { is_pointer },
                ..Self::new(String::new(), type_name, 0, 0, 0)
            });
        }
        let name = about.text(CL_KERNEL_ARG_NAME)?;
        let address_space = about.scalar::<4>(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? as cl_uint;
        let access = about.scalar::<4>(CL_KERNEL_ARG_ACCESS_QUALIFIER)? as cl_uint;
        Ok(Self::new(
            name,
            type_name,
            address_space,
            access,
            about.scalar::<8>(CL_KERNEL_ARG_TYPE_QUALIFIER)? as cl_uint,
        ))
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.takes, Takes::Unknown { .. })
    }

    /// Whether the kernel may write through it.
    pub fn is_written(&self) -> bool {
        self.address_space != CL_KERNEL_ARG_ADDRESS_CONSTANT
            && self.qualifiers & CL_KERNEL_ARG_TYPE_CONST == 0
    }

    /// As it is written in OpenCL C.
    pub fn declaration(&self) -> String {
        if !matches!(self.takes, Takes::Pointer(_) | Takes::Local) {
            return format!("{} {}", self.type_name, self.name);
        }
        let is_const = self.address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !self.is_written();
        let (space, base) = (
            names::ADDRESS_SPACE.name(self.address_space.into()),
            self.type_name.trim_end_matches(['*', ' ']),
        );
        format!("{space} {}{base} *{}", if is_const { "const " } else { "" }, self.name)
    }

    pub fn to_info(&self) -> Info {
        Info::record([
            ("name", Info::Text(self.name.clone())),
            ("typeName", Info::Text(self.type_name.clone())),
            ("addressSpace", Info::Text(names::ADDRESS_SPACE.name(self.address_space.into()))),
            ("accessQualifier", Info::Text(names::ARG_ACCESS.name(self.access.into()))),
            ("typeQualifiers", Info::texts(names::ARG_TYPE.bits(self.qualifiers.into()))),
            ("size", self.size.map_or(Info::Missing, |size| Info::Number(size as u64))),
        ])
    }
}

impl Signature {
    pub(super) fn unmeasured(&mut self) -> impl Iterator<Item = &mut Parameter> {
        let is_name =
            |text: &str| text.chars().all(|letter| letter.is_alphanumeric() || " _".contains(letter));
        self.parameters
            .iter_mut()
            .filter(move |it| it.takes == Takes::Bytes && it.size.is_none() && is_name(&it.type_name))
    }

    /// A list of parameters, or `Missing` where the driver does not tell them.
    pub fn to_info(&self) -> Info {
        if self.parameters.iter().all(Parameter::is_known) {
            Info::List(self.parameters.iter().map(Parameter::to_info).collect())
        } else {
            Info::Missing
        }
    }

    /// Names a parameter in a message: `saxpy argument 2 (global float *y)`.
    pub fn place(&self, index: usize) -> String {
        match self.parameters.get(index).filter(|it| it.is_known()) {
            Some(parameter) => format!("{} argument {index} ({})", self.name, parameter.declaration()),
            None => format!("{} argument {index}", self.name),
        }
    }
}

/// The signature of each kernel in a built program.
pub(super) fn read_all(program: &Arc<Handle>, known: &[Signature]) -> Result<Vec<Signature>> {
    let about = Subject::Program(program.raw());
    if about.scalar::<8>(CL_PROGRAM_NUM_KERNELS)? == 0 {
        return Ok(Vec::new());
    }
    let read = |name: &str| {
        let kernel = create_handle(program, name)?;
        let count = Subject::Kernel(kernel.raw()).scalar::<4>(CL_KERNEL_NUM_ARGS)? as cl_uint;
        if let Some(signature) =
            known.iter().find(|it| it.name == name && it.parameters.len() == count as usize)
        {
            return Ok(signature.clone());
        }
        let parameters = (0..count).map(|index| Parameter::read(&kernel, index)).collect::<Result<_>>()?;
        Ok(Signature { name: name.into(), parameters })
    };
    about
        .text(CL_PROGRAM_KERNEL_NAMES)?
        .split(';')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(read)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_classified_by_type_and_qualifiers() {
        let (global, private, none) =
            (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE);
        assert_eq!(classify("float4*", global, none, 0), Takes::Pointer(Some(Element::Float)));
        assert_eq!(classify("Body*", global, none, 0), Takes::Pointer(None));
        assert_eq!(classify("real", private, none, 0), Takes::Bytes);
        assert_eq!(classify("picture", global, CL_KERNEL_ARG_ACCESS_READ_ONLY, 0), Takes::Image(0));
        assert_eq!(
            classify("int", global, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_TYPE_PIPE),
            Takes::Pipe
        );
    }
}
