//! The scheduling decisions: which pod gets which chips, which pods wait, and which are evicted.
//!
//! Each module uses only the modules above it in this table. A policy that must remember something owns
//! that data.
//!
//! | Module | Decides |
//! |---|---|
//! | [`claims`], [`context`] | Nothing: they hold the nodes kept for gangs, and the shared state |
//! | [`slices`], [`lone`] | The chips and the node of a pod that is in no gang |
//! | [`ranks`], [`roster`] | Who is in a gang, and with which rank |
//! | [`host_view`], [`affinity`], [`gang_constraints`], [`plan`] | Where a gang's members go |
//! | [`gang_impact`], [`victims`], [`preempt`] | Which pods a preemption evicts |
//! | [`starvation`], [`timeout`], [`table`] | A gang's kept nodes, its timeout and its rank table |
//! | [`allocator`], [`gang`] | A gang's reservations and life cycle, using all of the above |
//! | [`outages`], [`faults`] | Which chips and nodes have failed, and which pods are evicted from them |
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
