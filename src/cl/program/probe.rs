//! Asks the compiler what the types of parameters stand for, since drivers give only the name of a typedef.
//!
//! The source is built again with an empty kernel for each such type. The kernel's required group size is made of
//! constants that describe the type, so the answers can be read without running anything.

use std::fmt::Write;

use super::signature::{Parameter, ParameterKind};

const SCALARS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const LANES: [&str; 6] = ["", "2", "3", "4", "8", "16"];
const IMAGES: [&str; 6] =
    ["image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t", "image3d_t"];

const HAS_DOUBLE: &str = "defined(cl_khr_fp64) || defined(__opencl_c_fp64)";
const HAS_HALF: &str = "defined(cl_khr_fp16)";
const HAS_QUEUES: &str = "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_device_enqueue)";

/// A compiler that cannot compare types still tells their sizes.
const PRELUDE: &str = "

#if defined(__cplusplus)
#define OPENCL_NAPI_IS(T, U) __is_same(const volatile T *, const volatile U *)
#define OPENCL_NAPI_IS_HANDLE(T, U) __is_same(T, U)
#elif defined(__clang__)
#define OPENCL_NAPI_IS(T, U) __builtin_types_compatible_p(T, U)
#define OPENCL_NAPI_IS_HANDLE(T, U) __builtin_types_compatible_p(T, U)
#else
#define OPENCL_NAPI_IS(T, U) 0
#define OPENCL_NAPI_IS_HANDLE(T, U) 0
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
";

/// A built-in type that a typedef may stand for.
struct Candidate {
    /// The name that `resolvedType` gives.
    name: String,
    /// The name that the probe's source uses.
    spelling: String,
    /// The preprocessor's condition under which the type exists.
    condition: &'static str,
}

/// One type to ask about.
#[derive(PartialEq, Eq, Clone)]
pub struct Question {
    name: String,
    usage: Usage,
}

#[derive(PartialEq, Eq, Clone, Copy)]
enum Usage {
    Value,
    /// What a pointer points to. It may be `void` or incomplete, and so have no size.
    Target,
    /// An image, with this access qualifier.
    Image(&'static str),
}

#[derive(PartialEq, Eq, Clone)]
pub struct Answer {
    pub built_in: Option<String>,
    pub size: Option<usize>,
}

fn candidates(usage: Usage) -> Vec<Candidate> {
    let plain = |name: &str, condition| Candidate { name: name.into(), spelling: name.into(), condition };
    if let Usage::Image(access) = usage {
        return IMAGES
            .map(|name| Candidate { spelling: format!("{access} {name}"), ..plain(name, "1") })
            .into();
    }
    let scalars = SCALARS.map(|name| (name, "1")).into_iter();
    let scalars = scalars.chain([("float", "1"), ("double", HAS_DOUBLE), ("half", HAS_HALF)]);
    let mut all: Vec<_> = scalars
        .flat_map(|(name, condition)| LANES.map(|lanes| plain(&format!("{name}{lanes}"), condition)))
        .collect();
    all.push(Candidate { spelling: "signed char".into(), ..plain("char", "1") });
    all.extend(if usage == Usage::Value {
        vec![plain("sampler_t", "defined(__IMAGE_SUPPORT__)"), plain("queue_t", HAS_QUEUES)]
    } else {
        // Pointers to `half` need no extension.
        vec![plain("void", "1"), plain("bool", "1"), plain("half", "!defined(cl_khr_fp16)")]
    });
    all
}

impl Question {
    /// `None` if the driver has told all about the parameter, or if its type has no name that a probe could use.
    pub fn about(parameter: &Parameter) -> Option<Self> {
        let name = parameter.base_type();
        let usage = match parameter.kind {
            _ if !parameter.has_typedef() => return None,
            ParameterKind::Image(_) => Usage::Image(parameter.access_keyword()),
            ParameterKind::Pointer(_) | ParameterKind::Local => Usage::Target,
            _ => Usage::Value,
        };
        let is_name = name.chars().all(|letter| letter.is_alphanumeric() || " _$".contains(letter));
        is_name.then(|| Self { name: name.into(), usage })
    }

    pub fn kernel_name(index: usize) -> String {
        format!("opencl_napi_probe_{index}")
    }

    /// Reads the required group size of this question's kernel.
    pub fn answer(&self, group_size: &[usize]) -> Answer {
        let [size, code, ..] = *group_size else { return Answer { built_in: None, size: None } };
        let found = code.checked_sub(2).and_then(|index| candidates(self.usage).into_iter().nth(index));
        let is_handle = found.as_ref().is_some_and(|it| it.name.ends_with("_t"));
        let has_size = self.usage == Usage::Value && !is_handle && size > 0;
        Answer { built_in: found.map(|it| it.name), size: has_size.then_some(size) }
    }
}

/// The text that follows the user's source.
pub fn source(questions: &[Question]) -> String {
    let mut text = String::from(PRELUDE);
    for (index, Question { name, usage }) in questions.iter().enumerate() {
        let candidates = candidates(*usage);
        // The source may have ended with any of these names as a macro, as in `#define float double`.
        let own = name.split(' ').map(|word| (word, "1"));
        for (word, condition) in own.chain(candidates.iter().map(|it| (it.name.as_str(), it.condition))) {
            if word != "bool" {
                let _ = writeln!(text, "#if {condition}\n#undef {word}\n#endif");
            }
        }
        let _ = writeln!(text, "enum {{ opencl_napi_code_{index} = 1");
        for (position, Candidate { name: built_in, spelling, condition }) in candidates.iter().enumerate() {
            let comparison =
                if built_in.ends_with("_t") { "OPENCL_NAPI_IS_HANDLE" } else { "OPENCL_NAPI_IS" };
            let _ = writeln!(
                text,
                "#if {condition}\n+ {} * {comparison}({name}, {spelling})\n#endif",
                position + 1
            );
        }
        let size = if *usage == Usage::Value { format!("sizeof({name})") } else { "1".into() };
        let _ = writeln!(
            text,
            "}};\n__kernel __attribute__((reqd_work_group_size({size}, opencl_napi_code_{index}, 1))) \
             void {}(int opencl_napi_unused) {{}}",
            Question::kernel_name(index)
        );
    }
    text
}
