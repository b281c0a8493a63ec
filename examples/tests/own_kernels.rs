//! Kernels that another crate registers, through nothing but the public interface.

use std::ffi::CStr;

use ascend_ops::raw::{self, ArgumentList, Described, Int32};
use ascend_ops::{DType, Device, Stream, Tensor};
use ascend_sim::kernel::{Dtypes, Error, In, InOut, Kernel, Out, Plan, Result, Scalar};
use ascend_sim::sys::acl::{ACL_INT4, aclDataType};
use ascend_sim::{FindingKind, Machine, control, operator};

fn stream() -> Stream {
    Device::new(0).unwrap().stream().unwrap()
}

fn floats(stream: &Stream, values: &[f32]) -> Tensor {
    Tensor::from_slice(stream, values, [values.len()]).unwrap()
}

/// Launches the operator of this name, and waits.
fn launch(
    name: &'static str,
    stream: &Stream,
    arguments: impl raw::Arguments,
) -> std::result::Result<(), String> {
    // SAFETY: each test gives the arguments that it has declared, and the simulator checks the rest.
    unsafe { raw::Operator::new(name).launch(stream, arguments) }
        .map_err(|error| error.to_string())?;
    stream.synchronize().map_err(|error| error.to_string())
}

#[test]
fn an_operator_with_30_parameters_of_every_kind_gets_them_all() {
    let operator = operator!(aclnnEveryKind(
        x: In, absent: Option<In>, present: Option<In>, list: Vec<In>, no_list: Option<Vec<In>>, counter: InOut,
        scalar: Scalar, no_scalar: Option<Scalar>, scalars: Vec<Scalar>, ints: Vec<i64>, no_ints: Option<Vec<i64>>,
        reals: Vec<f32>, bools: Vec<bool>, text: String, no_text: Option<String>, long: i64, int: i32, byte: i8,
        unsigned_byte: u8, unsigned: u32, unsigned_long: u64, flag: bool, single: f32, double: f64,
        dtype: aclDataType, last_single: f32, counters: Vec<InOut>, no_out: Option<Out>, outs: Vec<Out>, out: Out,
    ) = |_, x, absent, present, list, no_list, counter, scalar, no_scalar, scalars, ints, no_ints, reals, bools, text,
         no_text, long, int, byte, unsigned_byte, unsigned, unsigned_long, flag, single, double, dtype, last_single,
         counters, no_out, outs, out| {
        assert!(absent.is_none() && no_list.is_none() && no_scalar.is_none());
        assert!(no_ints.is_none() && no_text.is_none() && no_out.is_none());
        assert_eq!((scalar.to_f64(), scalars[1].to_i64()), (0.5, -8));
        assert_eq!((ints, reals, bools, &*text), (vec![4, -5], vec![0.25], vec![true, false], "BNSD"));
        assert_eq!((long, int, byte, unsigned_byte, unsigned), (i64::MIN, -6, -7, 200, 1 << 31));
        assert_eq!((unsigned_long, flag, single, double, last_single), (u64::MAX, true, 1.5, -2.5, 3.5));
        assert_eq!(dtype, DType::F16.as_raw());
        let present = present.ok_or_else(|| Error::invalid("present is NULL"))?;
        Ok(Kernel::new(move |memory| {
            for counter in [&counter, &counters[0]] {
                let (before, after) = counter.clone().split();
                memory.map([&before], &after, |[count]: [i64; 1]| count + 1)?;
            }
            let reversed: Vec<f64> = memory.read(&list[1])?.into_iter().rev().collect();
            memory.write(&outs[0], &reversed)?;
            memory.map([&x, &present, &list[0]], &out, |[a, b, c]: [f32; 3]| a * b + c)
        }))
    });
    Machine::new().run(|| {
        operator.register().unwrap();
        let stream = &stream();
        let [x, y, z] = [[1., 2.], [10., 20.], [100., 200.]].map(|values| floats(stream, &values));
        let [counter, other, first, out] = [(); 4].map(|()| floats(stream, &[7., 8.]));
        let (number, none) = (ascend_ops::Scalar::from, None::<&Tensor>);
        #[rustfmt::skip]
        let arguments = (
            &x, none, Some(&y), &[&z, &y][..], None::<&[&Tensor]>, raw::InOut(&counter),
            number(0.5), None::<ascend_ops::Scalar>, &[number(1.0), (-8).into()][..], &[4i64, -5][..], None::<&[i64]>,
            &[0.25f32][..], &[true, false][..], c"BNSD", None::<&CStr>, i64::MIN, Int32(-6), -7i8,
            200u8, 1u32 << 31, u64::MAX, true, 1.5f32, -2.5f64,
            DType::F16, 3.5f32, raw::InOut(&[&other][..]), none.map(raw::Out), raw::Out(&[&first][..]), raw::Out(&out),
        );
        launch("aclnnEveryKind", stream, arguments).unwrap();
        let results = [counter, other, first, out].map(|tensor| tensor.to_vec::<f32>().unwrap());
        assert_eq!(results, [[8., 9.], [8., 9.], [20., 10.], [110., 240.]]);
    });
}

fn double(plan: &mut Plan, x: In, out: Out) -> Result<Kernel> {
    plan.check(&x, Dtypes::NUMBERS.and(&[ACL_INT4]))?;
    plan.demand_workspace(1000);
    Ok(Kernel::new(move |memory| {
        memory.map([&x], &out, |[x]: [f32; 1]| 2.0 * x)
    }))
}

#[test]
fn a_registered_operator_is_checked_as_the_others_are() {
    let first_finding = || {
        control::take_findings()
            .first()
            .map(|finding| (finding.kind, finding.call))
    };
    Machine::new().run(|| {
        operator!(aclnnDouble(x: In, out: Out) = double)
            .register()
            .unwrap();
        let (stream, other) = (&stream(), &stream());
        let (x, out) = (floats(stream, &[1.; 8]), floats(stream, &[0.; 8]));
        assert!(launch("aclnnDouble", stream, (&x, raw::Out(&x))).is_err());
        assert_eq!(first_finding(), Some((FindingKind::Overlap, "aclnnDouble")));

        // An output that is passed as an input, so that nothing orders the other stream after it.
        let (x, out) = (x.to_stream(other).unwrap(), out.to_stream(other).unwrap());
        let (busy, idle) = (&self::stream(), &self::stream());
        for stream in [busy, idle] {
            // SAFETY: the simulator checks the race that this makes.
            unsafe { raw::Operator::new("aclnnDouble").launch(stream, (&x, &out)) }.unwrap();
        }
        assert_eq!(first_finding(), Some((FindingKind::Race, "aclnnDouble")));
    });
}

#[test]
fn int4_elements_are_read_and_written_in_half_bytes() {
    Machine::new().run(|| {
        operator!(aclnnDouble(x: In, out: Out) = double)
            .register()
            .unwrap();
        let stream = &stream();
        // 1, -2, 3 and -4, with the earlier of each pair in the low bits.
        let bytes = Tensor::from_slice(stream, &[0xE1u8, 0xC3], [2]).unwrap();
        let (wide, doubled) = (
            floats(stream, &[0.; 4]),
            Tensor::zeros(stream, DType::U8, [2]).unwrap(),
        );
        let [packed, packed_out] =
            [&bytes, &doubled].map(|bytes| Described::packed(bytes, ACL_INT4, 4, 0).unwrap());
        launch("aclnnDouble", stream, (&packed, raw::Out(&wide))).unwrap();
        launch("aclnnDouble", stream, (&packed, raw::Out(&packed_out))).unwrap();
        assert_eq!(wide.to_vec::<f32>().unwrap(), [2., -4., 6., -8.]);
        assert_eq!(doubled.to_vec::<u8>().unwrap(), [0xC2, 0x86]);
    });
}

#[test]
fn a_mistake_in_a_plan_or_a_kernel_is_an_error_that_names_it() {
    let operator = operator!(aclnnCareless(x: In, mistake: i64, out: Out) = |_, x, mistake, out| {
        assert!(mistake != 0, "a panic in the plan");
        Ok(Kernel::new(move |memory| match mistake {
            1 => panic!("a panic in the kernel"),
            2 => memory.write(&out, &[1f32; 3]),
            3 => memory.resize(&out, &[1]),
            _ => memory.read::<f64>(&x).map(drop),
        }))
    });
    let causes = [
        "a panic in the plan",
        "a panic in the kernel",
        "3 values for out, not 2",
        "did not say",
        "no memory",
    ];
    for (mistake, cause) in (0i64..).zip(causes) {
        Machine::new().memory(1 << 60).run(|| {
            operator.register().unwrap();
            let stream = &stream();
            let (x, out) = (
                floats(stream, &[1.]).expand([1 << 56]).unwrap(),
                floats(stream, &[0.; 2]),
            );
            let error = launch("aclnnCareless", stream, (&x, mistake, raw::Out(&out))).unwrap_err();
            assert!(error.contains(cause), "{error}");
        });
    }
}

#[test]
fn an_output_that_is_kept_from_another_plan_cannot_write_an_input() {
    static KEPT: std::sync::OnceLock<Out> = std::sync::OnceLock::new();
    let keeper = operator!(aclnnKeep(out: Out) = |_, out| {
        KEPT.get_or_init(|| out);
        Ok(Kernel::new(|_| Ok(())))
    });
    let user = operator!(aclnnUseKept(x: In, out: Out) = |plan, _, _| {
        plan.allow_in_place();
        Ok(Kernel::new(|memory| memory.write(KEPT.get().unwrap(), &[1f32])))
    });
    Machine::new().run(|| {
        keeper.register().and(user.register()).unwrap();
        let stream = &stream();
        let x = floats(stream, &[0.]);
        launch("aclnnKeep", stream, (raw::Out(&x),)).unwrap();
        let error = launch("aclnnUseKept", stream, (&x, raw::Out(&x))).unwrap_err();
        assert!(error.contains("not an output of this launch"), "{error}");
    });
}

#[test]
fn a_registered_operator_replaces_one_with_the_same_c_types_and_roles() {
    Machine::new().run(|| {
        let x = floats(&stream(), &[3.]);
        assert_eq!(x.neg().unwrap().item::<f32>().unwrap(), -3.);
        operator!(aclnnNeg(x: In, out: Out) = double)
            .register()
            .unwrap();
        assert_eq!(x.neg().unwrap().item::<f32>().unwrap(), 6.);

        let (x, mut arguments) = (&x, ArgumentList::new());
        arguments.push(&x);
        assert!(
            launch("aclnnNever", x.stream(), arguments)
                .unwrap_err()
                .contains("not simulated")
        );
        for refused in [
            operator!(aclnnAdd(x: In, out: Out) = double),
            // Safe code lends `abs` its input only to be read, and may hand it an unwritten output.
            operator!(aclnnAbs(out: Out, x: In) = |plan, out, x| double(plan, x, out)),
            operator!(aclnnAbs(x: InOut, out: Out) = |_, _, _| Ok(Kernel::new(|_| Ok(())))),
            operator!(aclnnAbs(x: In, out: InOut) = |_, _, _| Ok(Kernel::new(|_| Ok(())))),
            operator!(aclnnInit(x: In, out: Out) = double),
            operator!(aclrtMalloc(x: In, out: Out) = double),
        ] {
            assert!(
                refused
                    .register()
                    .unwrap_err()
                    .to_string()
                    .contains(refused.name())
            );
        }
    });
}
