//! Learns what the typedefs of a built program's parameters stand for, by further builds.

use std::collections::BTreeMap;

use super::built::CompileUnit;
use super::probe::{self, Answer, Question};
use super::request::{Handle, Request, Source};
use super::signature::{self, Parameter, ParameterKind, Signature};
use crate::cl::driver::call;
use crate::cl::error::{Error, Result};

/// Learns what the typedefs of parameters stand for, and the sizes of structs, which PoCL does not check.
pub(super) fn resolve(request: &Request, signatures: &mut [Signature], units: &[CompileUnit]) -> Result<()> {
    // Each unit of a linked program has its own typedefs, and no driver tells which one defines a kernel. So
    // the units that may define it are all asked, and an answer counts only if none of them gives another.
    let mut groups: BTreeMap<Vec<usize>, Vec<&mut Parameter>> = BTreeMap::new();
    for Signature { name, parameters } in signatures {
        let mut places: Vec<_> = units
            .iter()
            .enumerate()
            .filter(|(_, unit)| units.len() > 1 && unit.declares(name))
            .map(|it| it.0)
            .collect();
        if places.is_empty() {
            places = (0..units.len()).collect();
        }
        groups.entry(places).or_default().extend(parameters);
    }
    for (places, parameters) in groups {
        let mut questions = Vec::new();
        for question in parameters.iter().filter_map(|parameter| Question::about(parameter)) {
            if !questions.contains(&question) {
                questions.push(question);
            }
        }
        let mut replies = Vec::new();
        for unit in places.iter().filter_map(|place| units.get(*place)).filter(|_| !questions.is_empty()) {
            replies.extend(ask(request, &questions, unit)?);
        }
        for parameter in parameters {
            let index = Question::about(parameter).and_then(|own| questions.iter().position(|it| *it == own));
            let mut answers = replies.iter().filter_map(|reply| reply.get(index?));
            if let Some(first) = answers.next().filter(|first| answers.all(|other| other == *first)) {
                parameter.size = first.size;
                first.built_in.iter().for_each(|built_in| parameter.resolve(built_in));
            }
        }
    }
    Ok(())
}

/// An answer for each question, or `None` if the unit does not have all of the types.
fn ask(request: &Request, questions: &[Question], unit: &CompileUnit) -> Result<Option<Vec<Answer>>> {
    let Some(device) = request.devices.first() else { return Ok(None) };
    let (text, flags) = (unit.text.clone() + &probe::source(questions), format!("{} -w", unit.flags));
    let parts = if let Source::Link(parts) = &request.source { parts.as_slice() } else { &[] };
    let others = parts.iter().flat_map(|part| &part.units).filter(|other| *other != unit);
    let needs_link = others.clone().next().is_some();
    let built = request.compile(request.load_text(&text)?, &flags, needs_link).and_then(|probe| {
        if !needs_link {
            return Ok(probe);
        }
        // A library that has the unit in it cannot be linked with the probe, so its other units are used.
        let mut handles = vec![probe];
        for part in parts {
            if !part.units.contains(unit) {
                handles.push(part.handle.clone());
                continue;
            }
            for other in part.units.iter().filter(|other| *other != unit) {
                handles.push(request.compile(request.load_text(&other.text)?, &other.flags, true)?);
            }
        }
        request.link(&handles.iter().map(|handle| &***handle).collect::<Vec<_>>())
    });
    let probe = match built {
        Err(Error::Build { .. }) => return Ok(None),
        built => built?,
    };
    let read = |(index, question): (usize, &Question)| {
        let kernel = signature::create_kernel(&probe, &Question::kernel_name(index))?;
        let size = call!(clGetKernelWorkGroupInfo, kernel.get_compile_work_group_size(device.handle.id()))?;
        Ok(question.answer(&size))
    };
    questions.iter().enumerate().map(read).collect::<Result<_>>().map(Some)
}

/// PoCL and Oclgrind know a sampler only by the name `sampler_t`: for a typedef, one crashes and the other reads
/// zeros. So the program is built once more with each such name as a macro for `sampler_t`, which makes the typedef
/// itself a harmless repetition. Gives `None` where that is not needed.
pub(super) fn rename_samplers(
    request: &Request,
    signatures: &[Signature],
    units: &[CompileUnit],
) -> Result<Option<Handle>> {
    let is_renamed = |it: &&Parameter| it.kind == ParameterKind::Sampler && it.has_typedef();
    let renamed: Vec<_> = signatures.iter().flat_map(|it| &it.parameters).filter(is_renamed).collect();
    let (Some(first), Some(device)) = (renamed.first(), request.devices.first()) else { return Ok(None) };
    if !device.is_pocl()? && !device.is_simulator()? {
        return Ok(None);
    }
    let macros: Vec<_> = renamed.iter().map(|it| format!("-D{}=sampler_t", it.type_name)).collect();
    let is_link = matches!(request.source, Source::Link(_));
    let compile = |unit: &CompileUnit| {
        request.compile(
            request.load_text(&unit.text)?,
            &format!("{} {}", unit.flags, macros.join(" ")),
            is_link,
        )
    };
    let built = units.iter().map(compile).collect::<Result<Vec<_>>>().and_then(|mut handles| {
        if let Source::Link(parts) = &request.source {
            handles.extend(parts.iter().filter(|part| part.units.is_empty()).map(|part| part.handle.clone()));
            return request.link(&handles.iter().map(|handle| &***handle).collect::<Vec<_>>()).map(Some);
        }
        Ok(handles.pop())
    });
    if matches!(built, Err(Error::Build { .. })) {
        device.require(
            false,
            &format!("this typedef of sampler_t as a kernel's parameter ({})", first.declaration()),
        )?;
    }
    built
}
