//! What every filter must survive.

mod limits;
mod machine;
mod mutation;
mod outputs;
mod overwriting;

use crate::support::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("source $FIXTURES/manual/world").ok();
    sandbox
}
