//! One walk over a parsed expression: what it reads, whether its functions exist, and where it is metered.

use cel::{
    Context, ExecutionError, IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators},
};

use super::{Demand, ENV, Lookup, Program, contained, lookup::Wanted, meter, too_deep};

const MAX_DEPTH: usize = super::MAX_DEPTH as usize;
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const NAMESPACES: [&str; 4] = ["lists", "math", "optional", "strings"];
/// Functions that pass over their operands, however large, in no time.
const GLANCING: [&str; 8] = ["dyn", "first", "hasValue", "last", "or", "orValue", "type", "value"];

pub fn prepare(mut tree: IdedExpr) -> Result<Program, String> {
    let mut walk = Walk::default();
    walk.visit(&mut tree, 0)?;
    Ok(Program { tree, depth: walk.deepest, demand: walk.demand, lookups: walk.lookups })
}

#[derive(Default)]
struct Walk {
    demand: Demand,
    lookups: Vec<Lookup>,
    /// The variables of the macros that the walk is inside, each with what it stands for if that is followed.
    bound: Vec<(String, Option<Vec<String>>)>,
    /// How often one of those has been read.
    bound_reads: usize,
    deepest: usize,
}

impl Walk {
    fn visit(&mut self, tree: &mut IdedExpr, depth: usize) -> Result<(), String> {
        self.visit_for(&[], tree, depth)
    }

    /// Visits a value of which only what lies along `fields` is read.
    fn visit_for(&mut self, fields: &[String], tree: &mut IdedExpr, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let path = static_path(tree, MAX_DEPTH - depth);
        self.deepest = self.deepest.max(depth + path.as_ref().map_or(0, Vec::len));
        if let Some(path) = path {
            if let Some(path) = self.unbound(path) {
                self.demand.add(&path);
            }
            return Ok(());
        }
        let depth = depth + 1;
        let below = |field: &str| [&[field.to_owned()], fields].concat();
        match &mut tree.expr {
            Expr::Call(call) => {
                if let Some(fields) = selected(call).map(|(_, field)| below(field)) {
                    return self.visit_for(&fields, &mut call.args[0], depth);
                }
                if let Some(container) = sized(call).and_then(|operand| self.results(operand)) {
                    *tree = self.look_up(container, Wanted::Count);
                    return Ok(());
                }
                if !self.plant_iteration(fields, call, depth)? && self.plant_entry(call).is_none() {
                    self.call(call, depth)?;
                }
                if concatenates(call) {
                    plant(meter::BUILT, tree);
                }
                Ok(())
            }
            Expr::Comprehension(comprehension) => self.comprehension(comprehension, depth),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|element| self.element(element, depth)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => {
                    self.element(&mut entry.key, depth).and(self.element(&mut entry.value, depth))
                }
                EntryExpr::StructField(field) => self.element(&mut field.value, depth),
            }),
            Expr::Select(select) => self.visit_for(&below(&select.field), &mut select.operand, depth),
            Expr::Struct(message) => Err(format!("there is no type {:?}", message.type_name)),
            Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }

    /// The path from one of the run's variables, unless it starts at a type or at what a macro has made.
    fn unbound(&mut self, path: Vec<String>) -> Option<Vec<String>> {
        self.bound_reads += usize::from(self.is_bound(&path[0]));
        match self.bound.iter().rfind(|(name, _)| *name == path[0]) {
            Some((_, meaning)) => meaning.as_ref().map(|meaning| [meaning, &path[1..]].concat()),
            None => (!TYPES.contains(&path[0].as_str())).then_some(path),
        }
    }

    /// If `tree` is a loop's `results`, the path of its elements. Counting them or reading one field of each must not
    /// fetch every output of every iteration.
    fn each_result(&mut self, tree: &IdedExpr) -> Option<Vec<String>> {
        let mut path = self.unbound(static_path(tree, MAX_DEPTH)?)?;
        self.deepest = self.deepest.max(path.len());
        let is_results = match path.as_slice() {
            [outer @ .., _, field] => {
                field == "results" && outer.last().is_some_and(|it| it == "nodes" || it == Demand::EACH)
            }
            _ => false,
        };
        path.push(Demand::EACH.to_owned());
        (is_results && path[0] == "nodes" && !path.iter().any(|step| step == "outputs")).then(|| {
            self.demand.reach(&path);
            path
        })
    }

    /// The path of `tree`, if that is `nodes.NAME.results`.
    fn results(&self, tree: &IdedExpr) -> Option<Vec<String>> {
        let path = static_path(tree, 2).filter(|_| !is_optional(tree) && !self.is_bound("nodes"))?;
        matches!(path.as_slice(), [nodes, _, results] if nodes == "nodes" && results == "results").then_some(path)
    }

    /// Looks up the one iteration, if `call` indexes a loop's results. Tells whether it has visited the operands.
    fn plant_iteration(&mut self, fields: &[String], call: &mut CallExpr, depth: usize) -> Result<bool, String> {
        let Some([operand, index]) = indexed(call) else { return Ok(false) };
        let Some(container) = self.results(operand) else { return Ok(false) };
        let before = self.bound_reads;
        self.visit(index, depth)?;
        if self.bound_reads > before {
            return self.visit(operand, depth).map(|()| true);
        }
        *operand = self.look_up(container, Wanted::Iteration { index: index.clone(), fields: fields.to_vec() });
        // Where there is no such iteration, the index stays, to fail or give nothing as it would have.
        let number = |number: i64| IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int(number.into())) };
        let is_found = invoke(operators::EQUALS, None, vec![invoke("size", None, vec![operand.clone()]), number(1)]);
        *index = invoke(operators::CONDITIONAL, None, vec![is_found, number(0), std::mem::take(index)]);
        Ok(true)
    }

    /// Looks up the one entry, if `call` indexes a part of the input by a part of the iteration.
    fn plant_entry(&mut self, call: &mut CallExpr) -> Option<()> {
        let [operand, index] = indexed(call)?;
        let mut path = |tree: &IdedExpr| self.unbound(static_path(tree, MAX_DEPTH)?);
        let container = path(operand).filter(|path| path[0] == "input" && !is_optional(operand))?;
        let key = path(index).filter(|path| ["iteration", "loops"].contains(&path[0].as_str()))?;
        self.deepest = self.deepest.max(container.len()).max(key.len());
        self.demand.reach(&container);
        self.demand.add(&key);
        // The container now reads as an empty map, unless it is missing, is no container, or is read whole anyway.
        let is_map = invoke(operators::EQUALS, None, vec![invoke("type", None, vec![operand.clone()]), ident("map")]);
        let entry = self.look_up(container, Wanted::Entry { key });
        *operand = invoke(operators::CONDITIONAL, None, vec![is_map, entry, operand.clone()]);
        Some(())
    }

    fn look_up(&mut self, container: Vec<String>, wanted: Wanted) -> IdedExpr {
        let name = format!("@lookup{}", self.lookups.len());
        let stand_in = ident(&name);
        self.lookups.push(Lookup { name, container, wanted });
        stand_in
    }

    /// What goes into a list or a map is copied.
    fn element(&mut self, tree: &mut IdedExpr, depth: usize) -> Result<(), String> {
        self.visit(tree, depth).map(|()| plant(meter::BUILT, tree))
    }

    fn call(&mut self, call: &mut CallExpr, depth: usize) -> Result<(), String> {
        let namespaced = call.target.as_ref().is_some_and(|target| {
            matches!(&target.expr, Expr::Ident(name) if NAMESPACES.contains(&name.as_str()) && !self.is_bound(name))
        });
        if !is_declared(call, namespaced) {
            return Err(format!("there is no function {:?}", call.func_name));
        }
        // What a macro repeats is counted by the size of what it reads.
        let scan = scan_of(&call.func_name).filter(|_| !self.bound.is_empty());
        let target = call.target.as_deref_mut().filter(|_| !namespaced);
        for operand in target.into_iter().chain(&mut call.args) {
            if call.func_name != "size" || self.each_result(operand).is_none() {
                self.visit(operand, depth)?;
            }
            if let Some(scan) = scan.filter(|_| !matches!(operand.expr, Expr::Literal(_))) {
                plant(scan, operand);
            }
        }
        meter_call(call);
        Ok(())
    }

    fn is_bound(&self, variable: &str) -> bool {
        self.bound.iter().any(|(name, _)| name == variable)
    }

    fn comprehension(&mut self, it: &mut ComprehensionExpr, depth: usize) -> Result<(), String> {
        let element = self.each_result(&it.iter_range);
        if element.is_none() {
            self.visit(&mut it.iter_range, depth)?;
        }
        self.visit(&mut it.accu_init, depth)?;
        let outer = self.bound.len();
        self.bound.push((it.iter_var.clone(), element));
        self.bound.extend(it.iter_var2.iter().chain([&it.accu_var]).map(|name| (name.clone(), None)));
        for part in [&mut it.loop_cond, &mut it.loop_step, &mut it.result] {
            self.visit(part, depth)?;
        }
        self.bound.truncate(outer);
        plant(meter::RANGE, &mut it.iter_range);
        Ok(())
    }
}

fn meter_call(call: &mut CallExpr) {
    let metered = match (call.func_name.as_str(), call.target.as_deref_mut(), call.args.as_mut_slice()) {
        (operators::IN, _, [_, list]) => return plant(meter::SEARCHED, list),
        ("range", Some(_), [length]) => return plant(meter::ORDERED, length),
        ("distinct", Some(list), []) => return plant(meter::PAIRED, list),
        ("replace", Some(_), [_, _] | [_, _, _]) => meter::REPLACE,
        ("join", Some(_), [_]) => meter::JOIN,
        ("matches", Some(_), [_]) | ("matches", None, [_, _]) => meter::MATCHES,
        _ => return,
    };
    call.args.splice(..0, call.target.take().map(|target| *target));
    metered.clone_into(&mut call.func_name);
}

/// The meter for the operands of `function`, if its work grows with them.
fn scan_of(function: &str) -> Option<&'static str> {
    match function {
        "size" => Some(meter::COUNTED),
        operators::EQUALS | operators::NOT_EQUALS => Some(meter::SCANNED),
        _ => (is_named(function) && !GLANCING.contains(&function)).then_some(meter::SCANNED),
    }
}

fn is_named(function: &str) -> bool {
    function.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// The operand and the index of `a[b]` or `a[?b]`.
fn indexed(call: &mut CallExpr) -> Option<&mut [IdedExpr; 2]> {
    let is_index = [operators::INDEX, operators::OPT_INDEX].contains(&call.func_name.as_str());
    call.args.as_mut_slice().try_into().ok().filter(|_| is_index)
}

/// The operand and the field of `a["b"]`, `a[?"b"]` or `a.?b`.
fn selected(call: &CallExpr) -> Option<(&IdedExpr, &str)> {
    let selectors = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT];
    let [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(key)), .. }] = call.args.as_slice() else {
        return None;
    };
    selectors.contains(&call.func_name.as_str()).then(|| (operand, key.inner()))
}

/// The operand of `size(a)` or `a.size()`.
fn sized(call: &CallExpr) -> Option<&IdedExpr> {
    match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
        ("size", Some(operand), []) | ("size", None, [operand]) => Some(operand),
        _ => None,
    }
}

/// Whether it is a `+` that the user wrote. A macro's own must keep its shape, or it would copy its list at each step.
fn concatenates(call: &CallExpr) -> bool {
    let is_accumulator = |operand: &IdedExpr| matches!(&operand.expr, Expr::Ident(name) if name.starts_with('@'));
    call.func_name == operators::ADD && !call.args.iter().any(is_accumulator)
}

/// Passes the value of `tree` through `function`.
fn plant(function: &str, tree: &mut IdedExpr) {
    *tree = invoke(function, None, vec![std::mem::take(tree)]);
}

/// `a.b["c"]` as `[a, b, c]`, if it takes at most `steps`.
fn static_path(tree: &IdedExpr, steps: usize) -> Option<Vec<String>> {
    let (operand, key) = match &tree.expr {
        Expr::Ident(name) => return Some(vec![name.clone()]),
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) => selected(call)?,
        _ => return None,
    };
    let mut path = static_path(operand, steps.checked_sub(1)?)?;
    path.push(key.to_owned());
    Some(path)
}

/// Whether a static path has a `?` in it.
fn is_optional(path: &IdedExpr) -> bool {
    match &path.expr {
        Expr::Select(select) => is_optional(&select.operand),
        Expr::Call(call) => call.func_name != operators::INDEX || call.args.first().is_some_and(is_optional),
        _ => false,
    }
}

/// The library lists no functions, but a call with nulls fails in one way if there is none and in others if there is.
fn is_declared(real: &CallExpr, namespaced: bool) -> bool {
    if !is_named(&real.func_name) {
        return true;
    }
    let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
    let target = real.target.as_deref().map(|target| if namespaced { target.clone() } else { null() });
    let probe = invoke(&real.func_name, target, real.args.iter().map(|_| null()).collect());
    let outcome = contained(0, || Context::with_env(ENV.clone()).resolve(&probe));
    !matches!(outcome, Some(Err(ExecutionError::UndeclaredReference(_))))
}

fn ident(name: &str) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Ident(name.to_owned()) }
}

fn invoke(function: &str, target: Option<IdedExpr>, args: Vec<IdedExpr>) -> IdedExpr {
    IdedExpr {
        id: 0,
        expr: Expr::Call(CallExpr { func_name: function.to_owned(), target: target.map(Box::new), args }),
    }
}
