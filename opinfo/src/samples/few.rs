//! Thins out the shapes of a family, for a kernel that compiles anew for each. Every pattern of
//! values is kept.

use super::{Layout, Manner, Recipe};
use crate::call::{Family, Pass, Signature};
use crate::op::{Op, RoleKind};
use crate::tensor::DType;

/// The one length of an elementwise op's vectors. Patterns repeat, so a longer vector loses none.
const VECTOR_LENGTH: usize = 2053;

/// What a kernel may be compiled for.
type Shapes = (Vec<Vec<usize>>, Vec<Layout>, Manner);

fn shapes_of(recipe: &Recipe) -> Shapes {
    let shapes = recipe.case.operands.iter().map(|slot| slot.shape.clone()).collect();
    (shapes, recipe.layouts.clone(), recipe.manner)
}

pub(super) fn with_few_shapes(op: &Op, family: Family, mut recipes: Vec<Recipe>) -> Vec<Recipe> {
    let varies_values = matches!(family, Family::Range | Family::Special);
    if varies_values && op.elementwise {
        let drawn =
            recipes.iter_mut().filter(|r| r.case.operands.iter().all(|slot| slot.given.is_none()));
        for slot in drawn.flat_map(|recipe| &mut recipe.case.operands) {
            if let [length @ 2..VECTOR_LENGTH] = &mut slot.shape[..] {
                *length = VECTOR_LENGTH;
            }
        }
        return recipes;
    }
    // A narrower scope would leave most cells without one of the few shapes.
    let mut distinct: Vec<Shapes> = Vec::new();
    for shapes in recipes.iter().filter(|recipe| recipe.is_for_any_cell()).map(shapes_of) {
        if !distinct.contains(&shapes) {
            distinct.push(shapes);
        }
    }
    let kept: Vec<Shapes> = match family {
        // These are the first two `basic` cases, and the first with wide rows.
        _ if varies_values => distinct.into_iter().take(3).collect(),
        Family::Shape => {
            let elements = |shape: &Vec<usize>| shape.iter().product::<usize>();
            distinct.sort_by_key(|shapes| shapes.0.iter().map(elements).sum::<usize>());
            spaced(distinct, 6)
        }
        Family::Layout => spaced(distinct, 6),
        Family::Long => spaced(distinct, 2),
        _ => return recipes,
    };
    recipes.retain(|recipe| kept.contains(&shapes_of(recipe)));
    recipes
}

/// Thins out a family further, for one cell of a device that compiles every op. Only f32 gets all
/// the few shapes. A fault in one dtype mostly shows at any shape, given the right values.
pub(crate) fn for_compiling_device(
    op: &Op,
    (pass, signature): (Pass, &Signature),
    family: Family,
    recipes: &mut Vec<&Recipe>,
) {
    let is_plain =
        signature.with.is_empty() || op.role_dtype(RoleKind::Target, signature).is_some();
    let is_of_models = matches!(signature.dtype, DType::F16 | DType::BF16) && pass == Pass::Forward;
    let kernels = match family {
        _ if signature.with.is_empty() && signature.dtype == DType::F32 => return,
        Family::Invalid | Family::Huge => return,
        Family::Range | Family::Special | Family::Exhaustive if op.elementwise && is_plain => {
            return;
        }
        Family::Basic if !signature.with.is_empty() => 1,
        Family::Basic if is_of_models => 4,
        Family::Basic | Family::Range | Family::Special | Family::Exact => 2,
        Family::Long if is_of_models => 2,
        _ => 0,
    };
    let mut kept = Vec::new();
    recipes.retain(|recipe| {
        // Scalars are values too, though each is compiled in.
        let kernel = (shapes_of(recipe), recipe.case.attrs.clone());
        if !kept.contains(&kernel) && kept.len() < kernels {
            kept.push(kernel.clone());
        }
        kept.contains(&kernel) || recipe.scalars.is_some() && is_plain
    });
}

/// At most `count` evenly spaced items, with the first and the last.
fn spaced(all: Vec<Shapes>, count: usize) -> Vec<Shapes> {
    match all.len() > count {
        true => (0..count).map(|at| all[at * (all.len() - 1) / (count - 1)].clone()).collect(),
        false => all,
    }
}
