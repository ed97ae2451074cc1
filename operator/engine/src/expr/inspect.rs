//! One walk over a parsed expression: what it reads, whether its functions exist, and a meter on its macros.

use cel::{
    Context, ExecutionError, IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators},
};

use super::{Demand, ENV, STEP, resolve};

/// The interpreter recurses once for each level.
const MAX_DEPTH: usize = 64;
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const NAMESPACES: [&str; 4] = ["lists", "math", "optional", "strings"];

pub fn prepare(tree: &mut IdedExpr) -> Result<Demand, String> {
    let mut walk = Walk::default();
    walk.visit(tree, 0)?;
    Ok(walk.demand)
}

#[derive(Default)]
struct Walk {
    demand: Demand,
    /// The variables of the macros that the walk is inside.
    bound: Vec<String>,
}

impl Walk {
    fn visit(&mut self, tree: &mut IdedExpr, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("is too deep: at most {MAX_DEPTH} operations may build on each other"));
        }
        if let Some(path) = static_path(tree, MAX_DEPTH - depth) {
            if !self.bound.contains(&path[0]) && !TYPES.contains(&path[0].as_str()) {
                self.demand.add(&path);
            }
            return Ok(());
        }
        let depth = depth + 1;
        match &mut tree.expr {
            Expr::Call(call) => self.call(call, depth),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension, depth),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|element| self.visit(element, depth)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => {
                    self.visit(&mut entry.key, depth).and(self.visit(&mut entry.value, depth))
                }
                EntryExpr::StructField(field) => self.visit(&mut field.value, depth),
            }),
            Expr::Select(select) => self.visit(&mut select.operand, depth),
            Expr::Struct(message) => Err(format!("there is no type {:?}", message.type_name)),
            Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }

    fn call(&mut self, call: &mut CallExpr, depth: usize) -> Result<(), String> {
        let namespaced = call.target.as_ref().is_some_and(|target| {
            matches!(&target.expr, Expr::Ident(name) if NAMESPACES.contains(&name.as_str()) && !self.bound.contains(name))
        });
        // `lists.range` would make a million elements out of nothing.
        if namespaced && call.func_name == "range" || !is_declared(call, namespaced) {
            return Err(format!("there is no function {:?}", call.func_name));
        }
        let target = call.target.as_deref_mut().filter(|_| !namespaced);
        target.into_iter().chain(&mut call.args).try_for_each(|operand| self.visit(operand, depth))
    }

    fn comprehension(&mut self, it: &mut ComprehensionExpr, depth: usize) -> Result<(), String> {
        self.visit(&mut it.iter_range, depth)?;
        self.visit(&mut it.accu_init, depth)?;
        let outer = self.bound.len();
        self.bound.extend([&it.iter_var, &it.accu_var].into_iter().chain(&it.iter_var2).cloned());
        for part in [&mut it.loop_cond, &mut it.loop_step, &mut it.result] {
            self.visit(part, depth)?;
        }
        self.bound.truncate(outer);

        let condition = std::mem::take(&mut it.loop_cond);
        it.loop_cond = call(operators::LOGICAL_AND, None, vec![call(STEP, None, Vec::new()), condition]);
        Ok(())
    }
}

/// `a.b["c"]` as `[a, b, c]`, if it takes at most `steps`.
fn static_path(tree: &IdedExpr, steps: usize) -> Option<Vec<String>> {
    let selectors = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT];
    let (operand, key) = match &tree.expr {
        Expr::Ident(name) => return Some(vec![name.clone()]),
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if selectors.contains(&call.func_name.as_str()) => match call.args.as_slice() {
            [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(key)), .. }] => (operand, key.inner()),
            _ => return None,
        },
        _ => return None,
    };
    let mut path = static_path(operand, steps.checked_sub(1)?)?;
    path.push(key.to_owned());
    Some(path)
}

/// The library lists no functions, but a call with nulls fails in one way if there is none and in others if there is.
fn is_declared(real: &CallExpr, namespaced: bool) -> bool {
    if !real.func_name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return true;
    }
    let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
    let target = real.target.as_deref().map(|target| if namespaced { target.clone() } else { null() });
    let probe = call(&real.func_name, target, real.args.iter().map(|_| null()).collect());
    !matches!(resolve(&Context::with_env(ENV.clone()), &probe), Err(ExecutionError::UndeclaredReference(_)))
}

fn call(function: &str, target: Option<IdedExpr>, args: Vec<IdedExpr>) -> IdedExpr {
    IdedExpr {
        id: 0,
        expr: Expr::Call(CallExpr { func_name: function.to_owned(), target: target.map(Box::new), args }),
    }
}
