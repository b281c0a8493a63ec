//! What to do with the ledger: which pod gets which chips, who waits, and who is evicted.
//!
//! Each module uses only those above it in this list. Where a policy must remember something, it
//! owns that data.
//!
//! | Module | Decides |
//! |---|---|
//! | [`claims`], [`board`] | Nothing: the nodes that are kept for gangs, and what all policies work on |
//! | [`slices`], [`lone`] | The chips and the node of a pod that is in no gang |
//! | [`ranks`], [`roster`] | Who is in a gang, and with which rank |
//! | [`ground`], [`affinity`], [`limits`], [`plan`] | Where a gang's members go |
//! | [`fallout`], [`victims`], [`preempt`] | Who makes way |
//! | [`starving`], [`timeout`], [`table`] | Which nodes are kept, when a gang is given up, its rank table |
//! | [`seating`], [`gang`] | A gang's life, from all of the above |
//! | [`outages`], [`faults`] | Which chips and nodes have failed, and who leaves them |
//! | [`filter`], [`binding`], [`wake`], [`summary`] | The replies to kube-scheduler, and what operators are told |

mod affinity;
pub(super) mod binding;
pub(super) mod board;
mod claims;
mod fallout;
pub(super) mod faults;
pub(super) mod filter;
pub(super) mod gang;
mod ground;
mod limits;
mod lone;
mod outages;
mod plan;
mod preempt;
mod ranks;
mod roster;
mod seating;
mod slices;
mod starving;
pub(super) mod summary;
mod table;
mod timeout;
mod victims;
pub(super) mod wake;
