//! The API for other programs: the iterator, searchers of their own, and the example.

#[expect(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/early_bytes.rs"]
mod early_bytes;

use crate::support::{guest, status};
use chef_engine::{Cupa, Explorer, HlCfg, Place, Searcher, SmallRng, Strategy, TicketId};
use std::path::Path;

#[derive(Default)]
struct Stack(Vec<TicketId>);

impl Searcher for Stack {
    fn insert(&mut self, ticket: TicketId, _: &Place) {
        self.0.push(ticket);
    }

    fn pick(&mut self, _: &mut SmallRng, _: &mut HlCfg) -> Option<TicketId> {
        self.0.pop()
    }
}

#[test]
fn a_searcher_decides_the_order_of_the_iterator() {
    let mut guest = guest("crew", "every_decision");
    let order = |options| {
        let mut explorer = Explorer::boot(&guest.launch, &options).unwrap();
        let statuses = Vec::from_iter(explorer.by_ref().map(|test| status(&test.unwrap())));
        assert!(explorer.statistics().is_exhausted());
        assert_eq!(statuses.len(), 48);
        statuses
    };
    guest.options.strategy = Strategy::Dfs;
    let own = order(guest.options.clone().search_with(Stack::default));
    assert_eq!(own, order(guest.options.clone()));
    let careless = || Cupa::default().then_by_weighted(|place| place.hlpc, |_| f32::NAN);
    assert_ne!(own, order(guest.options.clone().search_with(careless)));
}

#[test]
fn the_example_finds_the_fault_of_a_lua_script() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/paging.lua");
    let tests = early_bytes::explore("lua-symbex", &script, 100).unwrap();
    assert!(tests.iter().any(|test| test.outcome.is_finding()));
}
