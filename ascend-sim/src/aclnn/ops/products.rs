//! The products of `matmul` for fixed ranks, alone or added to a tensor.

use super::matmul::{Product, addmm, matmul};
use super::prelude::*;
use super::reduce::float_sum;
use super::subscript::check_stretches;

kernels! {
    aclnnMm = matmul(2..=2);
    aclnnMv = mv;
    aclnnDot = dot;
    aclnnInplaceAddmm = addmm_in_place;
    aclnnBaddbmm = baddbmm;
    aclnnInplaceBaddbmm in_place_of aclnnBaddbmm;
    aclnnAddbmm = addbmm;
    aclnnInplaceAddbmm in_place_of aclnnAddbmm;
    aclnnAddmv = addmv;
    aclnnAddr = addr;
    aclnnInplaceAddr in_place_of aclnnAddr;
}

/// ops-nn's `aclnn_mv.cpp`.
fn mv(plan: &mut Plan, matrix: In, vector: In, out: Out, mode: i8) -> Result<Kernel> {
    out.check_dtype(vector.dtype)?;
    if matrix.count() > 0 {
        matrix.check_dtype(vector.dtype)?;
    }
    matrix.check_rank(2..=2)?;
    vector.check_rank(1..=1)?;
    matmul(1..=2)(plan, matrix, vector, out, mode)
}

/// The product of each row with `vector`, without the cube unit.
fn multiply_rows(rows: &View, vector: &View, out: &View) -> Result {
    fn sums<L: Lane>(rows: &[L], vector: &[L], out: &View) -> Result {
        generate(out, &|first, sums: &mut [L]| {
            for (at, sum) in (first..).zip(sums) {
                let pairs = rows[at * vector.len()..].iter().zip(vector);
                *sum = pairs.fold(L::ZERO, |sum, (a, b)| sum.plus(a.times(*b)));
            }
        })
    }
    match is_float(out.dtype) {
        true => sums::<f64>(&rows.load(), &vector.load(), out),
        false => sums::<i64>(&rows.load(), &vector.load(), out),
    }
}

/// ops-math's `aclnn_dot.cpp`.
fn dot(plan: &mut Plan, a: In, b: In, out: Out) -> Result<Kernel> {
    plan.check(
        &a,
        Dtypes::CORE_FLOATS.and(&[ACL_INT8, ACL_UINT8, ACL_INT32]),
    )?;
    b.check_dtype(a.dtype).and(out.check_dtype(a.dtype))?;
    a.check_rank(1..=1)?;
    b.check_shape(&a.dims).and(out.check_shape(&[]))?;
    kernel(move |memory| multiply_rows(memory.view(&a), memory.view(&b), memory.view(&out)))
}

/// ops-nn's `aclnn_addmm.cpp`. The product is complete before `selfRef` is written.
fn addmm_in_place(
    plan: &mut Plan,
    target: InOut,
    a: In,
    b: In,
    beta: Scalar,
    alpha: Scalar,
    mode: i8,
) -> Result<Kernel> {
    plan.allow_in_place();
    let (bias, out) = target.split();
    addmm(plan, bias, a, b, beta, alpha, out, mode)
}

/// These operators take a factor within f32's epsilon of 0 or 1 for that number.
fn is_near(factor: Scalar, number: f32) -> bool {
    (factor.to_lane::<f32>() - number).abs() <= f32::EPSILON
}

/// Writes the sum of two terms, each a tensor times a factor, computed in `dtype`. An absent term
/// is 0 even if its factor is not finite.
fn add_terms(dtype: aclDataType, terms: [Option<(&View, Scalar)>; 2], out: &View) -> Result {
    let zero = || Source::Constant(Scalar::integer(0), dtype);
    let sources = terms.map(|term| match term {
        Some((view, factor)) => [Source::View(view.clone()), Source::Constant(factor, dtype)],
        None => [zero(), zero()],
    });
    numbers!(|a, x, b, y| a.times(x).plus(b.times(y))).run(dtype, sources.as_flattened(), out)
}

/// ops-nn's `aclnn_baddbmm.cpp`.
#[allow(clippy::too_many_arguments)]
fn baddbmm(
    plan: &mut Plan,
    bias: In,
    a: In,
    b: In,
    beta: Scalar,
    alpha: Scalar,
    out: Out,
    mode: i8,
) -> Result<Kernel> {
    plan.check(&bias, Dtypes::CORE_FLOATS)?;
    for operand in [&a, &b] {
        operand.check_rank(3..=3)?;
        operand.check_format_of(&out, ACLNN_ERR_PARAM_INVALID)?;
    }
    let product = Product::plan(plan, a, b, &out, mode)?;
    check_stretches(&bias, &out.dims)?;
    ensure!(
        out.count() > 0 || bias.count() == 0,
        "the product is empty, but self is not"
    );
    plan.allow_in_place();
    kernel(move |memory| {
        let out = memory.view(&out);
        let values = out.step(ACL_FLOAT, &out.dims);
        product.run(memory, &values)?;
        let bias = (!is_near(beta, 0.0)).then(|| (memory.view(&bias), beta));
        add_terms(ACL_FLOAT, [Some((&values, alpha)), bias], out)
    })
}

/// ops-nn's `aclnn_addbmm.cpp`. Each product of the batch is rounded before they are summed.
#[allow(clippy::too_many_arguments)]
fn addbmm(
    plan: &mut Plan,
    bias: In,
    a: In,
    b: In,
    beta: Scalar,
    alpha: Scalar,
    out: Out,
    mode: i8,
) -> Result<Kernel> {
    plan.check(&bias, Dtypes::CORE_FLOATS)?;
    a.check_rank(3..=3).and(b.check_rank(3..=3))?;
    b.check_format_of(&a, ACLNN_ERR_PARAM_INVALID)?;
    out.check_shape(&[a.dims[1], b.dims[2]])?;
    check_stretches(&bias, &out.dims)?;
    ensure!(
        out.count() > 0 || bias.count() == 0,
        "the product is empty, but self is not"
    );
    let mut stack = out.clone();
    stack
        .0
        .dims
        .insert(0, broadcast(&a.dims[..1], &b.dims[..1])?[0]);
    let product = Product::plan(plan, a, b, &stack, mode)?;
    plan.allow_in_place();
    kernel(move |memory| {
        let out = memory.view(&out);
        let (sums, has_product) = (out.step(ACL_FLOAT, &out.dims), !is_near(alpha, 0.0));
        if has_product && stack.count() > 0 {
            let products = out.step(ACL_FLOAT, &stack.dims);
            product.run(memory, &products)?;
            reduce(&products, &[0], &sums, &float_sum().into())?;
        }
        let bias = (!is_near(beta, 0.0)).then(|| (memory.view(&bias), beta));
        add_terms(ACL_FLOAT, [Some((&sums, alpha)), bias], out)
    })
}

/// `beta * self + alpha * outer(rows, columns)`, where a missing factor is 1 (ops-math's
/// `aclnn_addr.cpp`).
fn addr(
    plan: &mut Plan,
    bias: In,
    rows: In,
    columns: In,
    beta: Option<Scalar>,
    alpha: Option<Scalar>,
    out: Out,
) -> Result<Kernel> {
    for tensor in [&*bias, &*rows, &*columns, &*out] {
        plan.check(tensor, Dtypes::COMMON)?;
    }
    let dtype = promote(bias.dtype, promote(rows.dtype, columns.dtype)?)?;
    for factor in [beta, alpha].into_iter().flatten() {
        ensure!(
            (is_float(dtype) || !is_float(factor.dtype))
                && (factor.dtype != ACL_BOOL || dtype == ACL_BOOL),
            "the factor {factor} does not suit operands of dtype {}",
            Name(dtype)
        );
    }
    rows.check_rank(1..=1).and(columns.check_rank(1..=1))?;
    out.check_shape(&[rows.count(), columns.count()])?;
    check_stretches(&bias, &out.dims)?;
    plan.computes_in(dtype);
    plan.allow_in_place();
    let [beta, alpha] = [beta, alpha].map(|factor| factor.unwrap_or(Scalar::integer(1)));
    kernel(move |memory| {
        let operand = |view: &View| Source::View(view.cast(dtype));
        let sources = [
            match beta.to_f64() == 0.0 {
                true => Source::Constant(beta, dtype),
                false => operand(memory.view(&bias)),
            },
            Source::Constant(beta, dtype),
            Source::Constant(alpha, dtype),
            operand(&memory.view(&rows).with_axis(1)),
            operand(memory.view(&columns)),
        ];
        numbers!(|bias, beta, alpha, row, column| bias
            .times(beta)
            .plus(alpha.times(row).times(column)))
        .run(dtype, &sources, &memory.view(&out).through(dtype))
    })
}

/// ops-nn's `aclnn_addmv.cpp`. It takes any dtype, but only 16-bit floats and f32 use the cube unit.
#[allow(clippy::too_many_arguments)]
fn addmv(
    plan: &mut Plan,
    bias: In,
    matrix: In,
    vector: In,
    alpha: Scalar,
    beta: Scalar,
    out: Out,
    mode: i8,
) -> Result<Kernel> {
    for tensor in [&*bias, &*matrix, &*vector, &*out] {
        plan.check(tensor, Dtypes::COMMON)?;
    }
    let common = promote(matrix.dtype, vector.dtype)?;
    let mut dtype = promote(common, bias.dtype)?;
    for factor in [alpha, beta]
        .into_iter()
        .filter(|factor| !is_near(*factor, 1.0))
    {
        dtype = promote_scalar(dtype, factor.dtype)?;
    }
    out.check_holds(dtype)?;
    matrix.check_rank(2..=2)?;
    vector.check_shape(&matrix.dims[1..])?;
    out.check_shape(&matrix.dims[..1])?;
    check_stretches(&bias, &out.dims)?;
    if is_near(alpha, 0.0) && !bias.dims.is_empty() {
        bias.check_shape(&out.dims)?;
    }
    let has_product = !is_near(alpha, 0.0) && matrix.count() > 0;
    let uses_cube =
        [matrix.dtype, vector.dtype, out.dtype].map(|dtype| Dtypes::CORE_FLOATS.contains(dtype));
    let product = (uses_cube == [true; 3])
        .then(|| Product::plan(plan, matrix.clone(), vector.clone(), &out, mode));
    let product = product.transpose()?;
    plan.computes_in(dtype);
    plan.allow_in_place();
    let dtype = if Dtypes::CORE_FLOATS.contains(dtype) {
        ACL_FLOAT
    } else {
        dtype
    };
    kernel(move |memory| {
        let out = memory.view(&out);
        let values = out.step(
            if product.is_some() { ACL_FLOAT } else { common },
            &out.dims,
        );
        match &product {
            _ if !has_product => {}
            Some(product) => product.run(memory, &values)?,
            None => multiply_rows(memory.view(&matrix), memory.view(&vector), &values)?,
        }
        let bias = (!has_product || !is_near(beta, 0.0)).then(|| (memory.view(&bias), beta));
        add_terms(dtype, [has_product.then_some((&values, alpha)), bias], out)
    })
}
