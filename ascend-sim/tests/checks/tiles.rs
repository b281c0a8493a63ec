//! Kernels on tensors of many tiles, in every layout, against plain loops.

use crate::call::*;
use crate::raw::*;

/// A tensor whose axes lie in memory in a random order, some with gaps.
struct Scattered {
    dims: Vec<i64>,
    data: Data,
    /// The offset of each element, in row-major order.
    offsets: Vec<usize>,
}

impl Scattered {
    fn new<T: Element>(
        random: &mut fastrand::Rng,
        dims: &[i64],
        mut value: impl FnMut(&mut fastrand::Rng) -> T,
    ) -> Self {
        let mut order: Vec<_> = (0..dims.len()).collect();
        random.shuffle(&mut order);
        let (mut strides, mut reach) = (vec![0; dims.len()], 1 + i64::from(random.u8(..5) == 0));
        for axis in order {
            strides[axis] = reach;
            reach *= dims[axis] + i64::from(random.u8(..4) == 0);
        }
        let mut offsets = vec![0];
        for (len, stride) in dims.iter().zip(&strides) {
            offsets = offsets
                .iter()
                .flat_map(|outer| (0..*len).map(move |at| outer + (at * stride) as usize))
                .collect();
        }
        let values: Vec<_> = (0..reach).map(|_| value(random)).collect();
        Self {
            dims: dims.into(),
            data: Data::strided(&values, dims, &strides),
            offsets,
        }
    }

    fn values<T: Element>(&self) -> Vec<T> {
        let all = self.data.get::<T>();
        self.offsets.iter().map(|offset| all[*offset]).collect()
    }

    /// The lines along `axis`.
    fn lines<T: Element>(&self, axis: usize) -> Vec<Vec<T>> {
        let (values, len) = (self.values::<T>(), self.dims[axis] as usize);
        let inner = self.dims[axis + 1..].iter().product::<i64>() as usize;
        let line = |line: usize| {
            (0..len)
                .map(|at| values[(line / inner * len + at) * inner + line % inner])
                .collect()
        };
        (0..values.len() / len).map(line).collect()
    }
}

fn for_many_layouts(test: impl Fn(&mut fastrand::Rng, &[i64], usize)) {
    const SHAPES: [&[i64]; 6] = [
        &[70_001],
        &[150, 131],
        &[2100, 9],
        &[3, 70, 67],
        &[9, 2, 1, 300],
        &[17, 4200],
    ];
    on(&[(A2, ())], |()| {
        let random = &mut fastrand::Rng::with_seed(1);
        for dims in SHAPES {
            for axis in (0..dims.len()).chain(0..dims.len()) {
                test(random, dims, axis);
            }
        }
    });
}

fn small(random: &mut fastrand::Rng) -> f16 {
    f16::from_f32(random.i16(-300..300).into())
}

#[test]
fn elementwise_kernels_write_each_element_and_no_other() {
    for_many_layouts(|random, dims, _| {
        let (a, b) = (
            Scattered::new(random, dims, small),
            Scattered::new(random, dims, |random| random.i8(..)),
        );
        let out = Scattered::new(random, dims, |_| 0.5f32);
        let mut expected = out.data.get::<f32>();
        for ((offset, a), b) in out
            .offsets
            .iter()
            .zip(a.values::<f16>())
            .zip(b.values::<i8>())
        {
            expected[*offset] = (a * f16::from(b)).to_f32();
        }
        assert_eq!(
            run!(aclnnMulGetWorkspaceSize(
                a.data.raw(),
                b.data.raw(),
                out.data.raw()
            )),
            0
        );
        assert!(out.data.get::<f32>() == expected, "{dims:?}");

        let copy = Scattered::new(random, dims, |_| 0i8);
        assert_eq!(
            run!(aclnnInplaceCopyGetWorkspaceSize(
                copy.data.raw(),
                b.data.raw()
            )),
            0
        );
        assert!(copy.values::<i8>() == b.values::<i8>(), "{dims:?}");
    });
}

#[test]
fn kernels_along_an_axis_agree_with_loops() {
    for_many_layouts(|random, dims, axis| {
        let x = Scattered::new(random, dims, small);
        let lines: Vec<Vec<f32>> = x
            .lines(axis)
            .iter()
            .map(|line| line.iter().map(|value: &f16| value.to_f32()).collect())
            .collect();
        let (x, dim, mut reduced) = (x.data.raw(), axis as i64, dims.to_vec());
        reduced[axis] = 1;

        let (sums, axes) = (Scattered::new(random, &reduced, |_| 0f32), ints(&[dim]));
        assert_eq!(
            run!(aclnnReduceSumGetWorkspaceSize(
                x,
                axes.0,
                true,
                ACL_FLOAT,
                sums.data.raw()
            )),
            0
        );
        assert!(
            sums.values::<f32>()
                .into_iter()
                .eq(lines.iter().map(|line| line.iter().sum::<f32>())),
            "{dims:?} {axis}"
        );

        let running = Scattered::new(random, dims, |_| 0f32);
        assert_eq!(
            run!(aclnnCumsumGetWorkspaceSize(
                x,
                dim,
                ACL_FLOAT,
                running.data.raw()
            )),
            0
        );
        for (running, line) in running.lines::<f32>(axis).iter().zip(&lines) {
            assert!((0..line.len()).all(|at| running[at]
                - at.checked_sub(1).map_or(0.0, |last| running[last])
                == line[at]));
        }

        let falling = |line: &Vec<f32>| {
            let mut places: Vec<i64> = (0..line.len() as i64).collect();
            places.sort_by_key(|place| -line[*place as usize] as i32);
            places
        };
        let orders: Vec<_> = lines.iter().map(falling).collect();
        let (values, places) = (
            Scattered::new(random, &reduced, small),
            Scattered::new(random, &reduced, |_| 0i64),
        );
        assert_eq!(
            run!(aclnnArgMaxGetWorkspaceSize(x, dim, true, places.data.raw())),
            0
        );
        assert!(
            places
                .values::<i64>()
                .into_iter()
                .eq(orders.iter().map(|order| order[0])),
            "{dims:?} {axis}"
        );
        assert_eq!(
            run!(aclnnMedianDimGetWorkspaceSize(
                x,
                dim,
                true,
                values.data.raw(),
                places.data.raw()
            )),
            0
        );
        let medians = orders
            .iter()
            .zip(&lines)
            .map(|(order, line)| line[order[line.len() / 2] as usize]);
        assert!(
            values.values().into_iter().map(f16::to_f32).eq(medians),
            "{dims:?} {axis}"
        );

        let k = random.i64(1..=dims[axis].min(200));
        reduced[axis] = k;
        let (values, places) = (
            Scattered::new(random, &reduced, small),
            Scattered::new(random, &reduced, |_| 0i64),
        );
        assert_eq!(
            run!(aclnnTopkGetWorkspaceSize(
                x,
                k,
                dim,
                true,
                true,
                values.data.raw(),
                places.data.raw()
            )),
            0
        );
        assert!(
            places
                .lines::<i64>(axis)
                .iter()
                .eq(orders.iter().map(|order| &order[..k as usize])),
            "{dims:?} {axis} {k}"
        );
    });
}

#[test]
fn a_long_product_keeps_its_precision() {
    const LEN: i64 = 70_001;
    on(&[(A2, ())], |()| {
        for (rows, columns, strides) in [
            (1, 1, [1, 1]),
            (1, 5, [5, 1]),
            (1, 5, [1, LEN]),
            (4, 5, [5, 1]),
        ] {
            let left = Data::new(&vec![0.1f32; (rows * LEN) as usize], &[rows, LEN]);
            let right = Data::strided(
                &vec![1f32; (columns * LEN) as usize],
                &[LEN, columns],
                &strides,
            );
            let out = Data::zeros::<f32>(&[rows, columns]);
            assert_eq!(
                run!(aclnnMatmulGetWorkspaceSize(
                    left.raw(),
                    right.raw(),
                    out.raw(),
                    0
                )),
                0
            );
            assert!(
                out.get::<f32>()
                    .iter()
                    .all(|sum| (sum / 7000.1 - 1.0).abs() < 1e-5),
                "{:?}",
                out.get::<f32>()
            );
        }
    });
}

#[test]
fn an_input_that_no_device_could_make_contiguous_demands_that_much_workspace() {
    on(&[(A2, ())], |()| {
        let (x, out, all) = (
            Data::strided(&[1f32], &[1 << 40], &[0]),
            Data::zeros::<f32>(&[]),
            ints(&[]),
        );
        let (size, executor) = plan!(aclnnReduceSumGetWorkspaceSize(
            x.raw(),
            all.0,
            false,
            ACL_FLOAT,
            out.raw()
        ))
        .unwrap();
        assert_eq!(size, 4 << 40);
        ok!(ACLNN.aclDestroyAclOpExecutor(executor));
    });
}

#[test]
#[cfg(target_os = "linux")]
fn elementwise_kernels_casts_and_reductions_need_no_copy_of_a_tensor() {
    const LEN: i64 = 8 << 20;
    let peak_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        line.trim_end_matches("kB").trim().parse::<i64>().unwrap()
    };
    on(&[(A2, ())], |()| {
        let (memory, sum, one, all) = (
            device(2 * LEN as usize),
            Data::zeros::<i64>(&[]),
            scalar(1i64),
            ints(&[]),
        );
        ok!(aclrtMemset(memory.0, 2 * LEN as usize, 1, 2 * LEN as usize));
        let (x, y) = (
            view(memory.0, ACL_UINT8, &[LEN], &[1], 0),
            view(memory.0, ACL_INT8, &[LEN], &[1], LEN),
        );
        let before = peak_kib();
        assert_eq!(run!(aclnnAddsGetWorkspaceSize(x.0, one.0, one.0, x.0)), 0);
        assert_eq!(run!(aclnnCastGetWorkspaceSize(x.0, ACL_INT8, y.0)), 0);
        assert_eq!(
            run!(aclnnReduceSumGetWorkspaceSize(
                y.0,
                all.0,
                false,
                ACL_INT64,
                sum.raw()
            )),
            0
        );
        assert_eq!(sum.get::<i64>(), [2 * LEN]);
        // A copy in the lane would take eight times the tensor's bytes.
        assert!(
            peak_kib() - before < 3 * LEN / 1024,
            "{before} KiB, then {}",
            peak_kib()
        );
    });
}
