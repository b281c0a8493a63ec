//! What to do with the ledger: which pod gets which chips, who waits, and who is evicted.
//!
//! Each module uses only those above it in this list. Where a policy must remember something, it
//! owns that data.
//!
//! | Module | Decides |
//! |---|---|
//! | [`claims`], [`context`] | Nothing: the nodes that are kept for gangs, and what all policies work on |
//! | [`slices`], [`lone`] | The chips and the node of a pod that is in no gang |
//! | [`ranks`], [`roster`] | Who is in a gang, and with which rank |
//! | [`host_view`], [`affinity`], [`gang_constraints`], [`plan`] | Where a gang's members go |
//! | [`gang_impact`], [`victims`], [`preempt`] | Who makes way |
//! | [`starvation`], [`timeout`], [`table`] | Which nodes are kept, when a gang is given up, its rank table |
//! | [`allocator`], [`gang`] | A gang's life, from all of the above |
//! | [`outages`], [`faults`] | Which chips and nodes have failed, and who leaves them |
//! | [`filter`], [`binding`], [`wake`], [`summary`] | The replies to kube-scheduler, and what operators are told |

mod affinity;
mod allocator;
pub(super) mod binding;
mod claims;
pub(super) mod context;
pub(super) mod faults;
pub(super) mod filter;
pub(super) mod gang;
mod gang_constraints;
mod gang_impact;
mod host_view;
mod lone;
mod outages;
mod plan;
mod preempt;
mod ranks;
mod roster;
mod slices;
mod starvation;
pub(super) mod summary;
mod table;
mod timeout;
mod victims;
pub(super) mod wake;
