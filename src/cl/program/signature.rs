//! What a kernel's parameters are, and so what each one takes.

use std::sync::Arc;

use crate::cl::driver::{c_string, call};
use crate::cl::element::Element;
use crate::cl::error::Result;
use crate::cl::info::{decode, names};
use crate::cl::owned::{KernelHandle, Owned};
use crate::cl::raw::{self, Subject};
use crate::cl::sys::*;

/// What a parameter takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ParameterKind {
    /// A scalar, or a vector of so many lanes.
    Numbers(Element, usize),
    /// A global or constant pointer, to a built-in type if known.
    Pointer(Option<Element>),
    Local,
    Image(cl_mem_object_type),
    Sampler,
    Pipe,
    Queue,
    /// A struct, or a typedef of an unknown type.
    Bytes,
    /// The driver gave no signature, but told this much.
    Unknown {
        /// Whether it may be a global or constant pointer.
        is_pointer: bool,
        is_local: bool,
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
    /// The built-in type that the compiler has found behind a typedef, without a pointer's `*`.
    pub behind_typedef: Option<String>,
    pub kind: ParameterKind,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

/// The built-in types that are neither numbers nor images.
const OTHER_BUILT_INS: [&str; 11] = [
    "void",
    "bool",
    "sampler_t",
    "queue_t",
    "atomic_int",
    "atomic_uint",
    "atomic_long",
    "atomic_ulong",
    "atomic_float",
    "atomic_double",
    "atomic_flag",
];

/// The kind of image that a type takes, or 0.
fn image_kind(type_name: &str) -> cl_mem_object_type {
    match type_name.replace("_depth", "").as_str() {
        "image1d_t" => CL_MEM_OBJECT_IMAGE1D,
        "image1d_array_t" => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        "image1d_buffer_t" => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        "image2d_t" => CL_MEM_OBJECT_IMAGE2D,
        "image2d_array_t" => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        "image3d_t" => CL_MEM_OBJECT_IMAGE3D,
        _ => 0,
    }
}

fn classify(type_name: &str, address_space: cl_uint, access: cl_uint, qualifiers: cl_uint) -> ParameterKind {
    let base = type_name.trim_end_matches(['*', ' ']);
    let image = image_kind(base.rsplit(' ').next().unwrap_or_default());
    match address_space {
        _ if qualifiers & CL_KERNEL_ARG_TYPE_PIPE != 0 => ParameterKind::Pipe,
        // An image behind a typedef is known by its access qualifier; its kind is then 0.
        _ if image != 0 || (access != CL_KERNEL_ARG_ACCESS_NONE && !type_name.ends_with('*')) => {
            ParameterKind::Image(image)
        }
        _ if base == "sampler_t" => ParameterKind::Sampler,
        _ if base == "queue_t" => ParameterKind::Queue,
        CL_KERNEL_ARG_ADDRESS_LOCAL => ParameterKind::Local,
        CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => {
            ParameterKind::Pointer(Element::parse(base).map(|it| it.0))
        }
        _ => Element::parse(base)
            .map_or(ParameterKind::Bytes, |(element, lanes)| ParameterKind::Numbers(element, lanes)),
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
        let kind = classify(&type_name, address_space, access, qualifiers);
        Self { name, type_name, address_space, access, qualifiers, size: None, behind_typedef: None, kind }
    }

    /// From now on it takes what a parameter of the type `built_in` takes.
    pub fn resolve(&mut self, built_in: &str) {
        self.kind =
            classify(&format!("{built_in}{}", self.star()), self.address_space, self.access, self.qualifiers);
        self.behind_typedef = Some(built_in.into());
    }

    fn star(&self) -> &'static str {
        if matches!(self.kind, ParameterKind::Pointer(_) | ParameterKind::Local) { "*" } else { "" }
    }

    /// The name of the parameter's type, without a pointer's `*`.
    pub fn base_type(&self) -> &str {
        self.type_name.trim_end_matches(['*', ' '])
    }

    /// The usual name of its base type, if the driver has given that as a built-in one.
    fn built_in_type(&self) -> Option<String> {
        let base = self.base_type();
        let last = base.rsplit(' ').next().unwrap_or_default();
        match Element::parse(base) {
            Some((element, 1)) => Some(element.name().into()),
            Some((element, lanes)) => Some(format!("{}{lanes}", element.name())),
            None => (OTHER_BUILT_INS.contains(&last) || image_kind(last) != 0).then(|| last.into()),
        }
    }

    /// Whether only the compiler can tell more of its type: a typedef, an enum, or the size of a struct.
    pub fn has_typedef(&self) -> bool {
        let is_tagged = ["struct ", "union "].iter().any(|tag| self.type_name.starts_with(tag));
        let points_to_struct = is_tagged && !self.star().is_empty();
        self.is_known()
            && self.kind != ParameterKind::Pipe
            && self.built_in_type().is_none()
            && !points_to_struct
    }

    /// The parameter's type in built-in names, such as `float*` for `real*`.
    pub fn resolved_type(&self) -> Option<String> {
        let base = self.behind_typedef.clone().or_else(|| self.built_in_type());
        base.filter(|_| self.kind != ParameterKind::Pipe).map(|base| base + self.star())
    }

    pub fn access_keyword(&self) -> &'static str {
        match self.access {
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "__write_only",
            CL_KERNEL_ARG_ACCESS_READ_WRITE => "__read_write",
            _ => "__read_only",
        }
    }

    fn read(kernel: &KernelHandle, index: cl_uint) -> Result<Self> {
        let type_name = match call!(clGetKernelArgInfo, kernel.get_arg_type_name(index)) {
            Err(error) if error.status() == Some(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => String::new(),
            answer => decode::text(answer?.as_bytes()),
        };
        if type_name.is_empty() {
            let takes_null = |size| {
                // SAFETY: this passes a null value, so the driver has no pointer to follow.
                call!(clSetKernelArg, unsafe { kernel.set_arg_local_buffer(index, size) }).is_ok()
            };
            // No handle has the size of 1 byte, and no value both sizes.
            let is_local = takes_null(size_of::<cl_mem>()) && takes_null(1);
            let kind = ParameterKind::Unknown { is_pointer: takes_null(size_of::<cl_mem>()), is_local };
            return Ok(Self { kind, ..Self::new(String::new(), type_name, 0, 0, 0) });
        }
        Ok(Self::new(
            decode::text(call!(clGetKernelArgInfo, kernel.get_arg_name(index))?.as_bytes()),
            type_name,
            call!(clGetKernelArgInfo, kernel.get_arg_address_qualifier(index))?,
            call!(clGetKernelArgInfo, kernel.get_arg_access_qualifier(index))?,
            call!(clGetKernelArgInfo, kernel.get_arg_type_qualifier(index))? as cl_uint,
        ))
    }

    /// Whether it is a global or constant pointer, or may be one.
    pub fn takes_buffers(&self) -> bool {
        matches!(self.kind, ParameterKind::Pointer(_) | ParameterKind::Unknown { is_pointer: true, .. })
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.kind, ParameterKind::Unknown { .. })
    }

    /// Whether the kernel may write through it.
    pub fn is_written(&self) -> bool {
        self.address_space != CL_KERNEL_ARG_ADDRESS_CONSTANT
            && self.qualifiers & CL_KERNEL_ARG_TYPE_CONST == 0
    }

    /// The parameter as it is written in OpenCL C.
    pub fn declaration(&self) -> String {
        if !matches!(self.kind, ParameterKind::Pointer(_) | ParameterKind::Local) {
            return format!("{} {}", self.type_name, self.name);
        }
        let is_const = self.address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !self.is_written();
        let (space, base) = (names::ADDRESS_SPACE.name(self.address_space.into()), self.base_type());
        format!("{space} {}{base} *{}", if is_const { "const " } else { "" }, self.name)
    }
}

impl Signature {
    /// Names a parameter in a message: `saxpy argument 2 (global float *y)`.
    pub fn describe_argument(&self, index: usize) -> String {
        match self.parameters.get(index).filter(|it| it.is_known()) {
            Some(parameter) => format!("{} argument {index} ({})", self.name, parameter.declaration()),
            None => format!("{} argument {index}", self.name),
        }
    }
}

pub fn create_kernel(program: &Arc<Owned<raw::Program>>, name: &str) -> Result<KernelHandle> {
    Ok(Owned::new(program.create_kernel(&c_string(name, "a kernel's name")?)?, program.clone()))
}

/// The signature of each kernel in a built program. One that is `known` already is not asked for again.
pub(super) fn read_all(program: &Arc<Owned<raw::Program>>, known: &[Signature]) -> Result<Vec<Signature>> {
    let subject = Subject::Program(program);
    if decode::integer(&subject.bytes(CL_PROGRAM_NUM_KERNELS)?) == 0 {
        return Ok(Vec::new());
    }
    let read = |name: &str| {
        let kernel = create_kernel(program, name)?;
        let count = call!(clGetKernelInfo, kernel.num_args())?;
        if let Some(signature) =
            known.iter().find(|it| it.name == name && it.parameters.len() == count as usize)
        {
            return Ok(signature.clone());
        }
        let parameters = (0..count).map(|index| Parameter::read(&kernel, index)).collect::<Result<_>>()?;
        Ok(Signature { name: name.into(), parameters })
    };
    let names = decode::text(&subject.bytes(CL_PROGRAM_KERNEL_NAMES)?);
    names.split(';').map(str::trim).filter(|name| !name.is_empty()).map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_classified_by_type_and_qualifiers() {
        let (global, private, none) =
            (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE);
        assert_eq!(classify("float4*", global, none, 0), ParameterKind::Pointer(Some(Element::Float)));
        assert_eq!(classify("Body*", global, none, 0), ParameterKind::Pointer(None));
        assert_eq!(classify("real", private, none, 0), ParameterKind::Bytes);
        assert_eq!(classify("picture", global, CL_KERNEL_ARG_ACCESS_READ_ONLY, 0), ParameterKind::Image(0));
        assert_eq!(
            classify("int", global, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_TYPE_PIPE),
            ParameterKind::Pipe
        );
    }
}
