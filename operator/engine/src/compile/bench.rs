//! What a kind of node has at hand while it is compiled.

use std::{collections::BTreeMap, sync::Arc};

use remit_api::{WorkflowSpec, clip};

use super::{Compiler, Position, Topology, names};
use crate::{
    diagnostic::{Field, Findings},
    expr::Expr,
    plan::Node,
    routing::Pool,
};

pub struct Bench<'b, 'a> {
    pub compiler: &'b mut Compiler<'a>,
    pub workflow: &'b WorkflowSpec,
    pub topology: &'b Topology,
    pub pool: Option<&'b Arc<Pool>>,
    /// The nodes so far, which include all that come before `position`, unless they have errors.
    pub built: &'b [Option<Node>],
    pub position: Position,
    /// Whether this is a role run alone, whose one node receives the run's input.
    pub solo: bool,
}

impl<'b> Bench<'b, '_> {
    pub fn findings(&mut self) -> &mut Findings {
        &mut self.compiler.findings
    }

    pub fn require(&mut self, holds: bool, at: &Field, otherwise: impl AsRef<str>) {
        self.findings().require(holds, at, otherwise);
    }

    /// The node in hand, as it was written.
    pub fn spec(&self) -> Option<&'b remit_api::Node> {
        self.position.node.map(|id| &self.workflow.nodes[id])
    }

    pub fn needs(&self) -> &'b [usize] {
        self.position.node.map_or(&[], |id| self.topology.needs(id))
    }

    /// Requires that exactly one of the named fields is given.
    pub fn one_of<const N: usize>(&mut self, at: &Field, fields: [(&str, bool); N]) -> Option<()> {
        let given: Vec<&str> = fields.iter().filter(|(_, given)| *given).map(|(name, _)| *name).collect();
        let all = fields.map(|(name, _)| name).join(", ");
        match given.as_slice() {
            [_] => Some(()),
            [] => self.findings().refuse(at, format!("give one of {all}")),
            _ => self.findings().refuse(at, format!("has {}; give only one", given.join(" and "))),
        }
    }

    /// A node that the one in hand comes after.
    pub fn earlier(&mut self, at: &Field, name: &str) -> Option<usize> {
        let found = names::earlier_node(self, name);
        self.findings().accept(at, found)
    }

    /// A gate that the node in hand may require: an earlier node, or another that its program may call.
    pub fn gate(&mut self, at: &Field, name: &str) -> Option<usize> {
        let is_fellow = |&id: &usize| self.is_in_program() && self.topology.parent(id) == self.position.scope;
        self.topology.id(name).filter(is_fellow).or_else(|| self.earlier(at, name))
    }

    pub fn is_in_program(&self) -> bool {
        self.position.scope.is_some_and(|id| self.workflow.nodes[id].program.is_some())
    }

    pub fn expr(&mut self, at: &Field, source: &str) -> Expr {
        self.expr_seeing(&[], at, source)
    }

    /// The expression in the field `key`, if there is one.
    pub fn optional(&mut self, at: &Field, key: &str, source: Option<&String>) -> Option<Expr> {
        source.map(|source| self.expr(&at.key(key), source))
    }

    pub fn exprs(&mut self, extra: &[&str], at: &Field, sources: &BTreeMap<String, String>) -> BTreeMap<String, Expr> {
        sources.iter().map(|(key, source)| (key.clone(), self.expr_seeing(extra, &at.key(key), source))).collect()
    }

    /// An expression that sees the variables `extra` too.
    pub fn expr_seeing(&mut self, extra: &[&str], at: &Field, source: &str) -> Expr {
        let field = clip(at.short(), 128);
        if !self.compiler.admits_expression(at) {
            return Expr::broken(&field);
        }
        let parsed = self.findings().accept(at, Expr::parse(&field, source));
        let expr = parsed.unwrap_or_else(|| Expr::broken(&field));
        names::check(self, extra, at, source, &expr.demand());
        expr
    }
}
