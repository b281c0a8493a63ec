//! Formats, and the calls that read a descriptor back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use ascend_sim::sys::aclnn::signature::aclGetViewShape;

use crate::call::*;
use crate::raw::*;

pub(crate) fn numbers(query: aclGetViewShape, tensor: &Data) -> Vec<i64> {
    let (mut first, mut len) = (null_mut(), 0);
    // SAFETY: the call gives `len` numbers from the system's allocator, which the caller frees.
    unsafe {
        assert_eq!(query(tensor.raw(), &mut first, &mut len), 0);
        let numbers = std::slice::from_raw_parts(first, len as usize).to_vec();
        System.dealloc(first.cast(), Layout::array::<i64>(numbers.len()).unwrap());
        numbers
    }
}

#[test]
fn a_descriptor_tells_what_it_was_given() {
    on(&[(A2, ())], |()| {
        let x = Data::zeros::<f32>(&[4]);
        let (dims, strides, storage) = ([2, 3], [1, 5], [1, 4, 8]);
        let address = x.memory.at(32);
        ok!(ACLNN.aclInitTensor(
            x.raw(),
            dims.as_ptr(),
            2,
            ACL_INT8,
            strides.as_ptr(),
            7,
            ACL_FORMAT_NCL,
            storage.as_ptr(),
            3,
            address
        ));
        assert_eq!(numbers(ACLNN.aclGetViewShape().unwrap(), &x), dims);
        assert_eq!(numbers(ACLNN.aclGetViewStrides().unwrap(), &x), strides);
        assert_eq!(numbers(ACLNN.aclGetStorageShape().unwrap(), &x), storage);
        let (mut offset, mut dtype, mut format, mut data) = (0, 0, 0, null_mut());
        ok!(ACLNN.aclGetViewOffset(x.raw(), &mut offset));
        ok!(ACLNN.aclGetDataType(x.raw(), &mut dtype));
        ok!(ACLNN.aclGetFormat(x.raw(), &mut format));
        ok!(ACLNN.aclGetRawTensorAddr(x.raw(), &mut data));
        assert_eq!(
            (offset, dtype, format, data),
            (7, ACL_INT8, ACL_FORMAT_NCL, address)
        );
        ok!(ACLNN.aclSetRawTensorAddr(x.raw(), x.memory.0));
        ok!(ACLNN.aclGetRawTensorAddr(x.raw(), &mut data));
        assert_eq!(data, x.memory.0);

        let (array, mut size) = (ints(&[5, 6, 7]), 0);
        ok!(ACLNN.aclGetIntArraySize(array.0, &mut size));
        assert_eq!(size, 3);
        assert_eq!(c!(ACLNN.aclGetFormat(NO_TENSOR, &mut format)), 161001);
        assert_eq!(c!(ACLNN.aclGetFormat(x.raw(), null_mut())), 161001);
    });
}

#[test]
fn a_private_format_is_refused_by_name() {
    on(&[(A2, ())], |()| {
        let out = Data::zeros::<f16>(&[1, 16, 1, 16]);
        for (format, name) in [
            (ACL_FORMAT_FRACTAL_NZ, "FRACTAL_NZ"),
            (ACL_FORMAT_NC1HWC0, "NC1HWC0"),
        ] {
            let x = Data::described(
                &[0; 512],
                ACL_FLOAT16,
                format,
                [&[1, 16, 1, 16], &[], &[1, 1, 1, 16, 16]],
            );
            assert_eq!(run!(aclnnAbsGetWorkspaceSize(x.raw(), out.raw())), 161002);
            assert!(message().contains(name));
        }
    });
}

#[test]
fn some_operators_refuse_to_mix_plain_formats() {
    on(&[(A2, ())], |()| {
        let labelled =
            Data::described(&[0; 16], ACL_FLOAT, ACL_FORMAT_NCL, [&[1, 2, 2], &[], &[4]]);
        let plain = Data::zeros::<f32>(&[1, 2, 2]);
        assert_eq!(
            run!(aclnnAbsGetWorkspaceSize(plain.raw(), labelled.raw())),
            0
        );
        assert_eq!(
            run!(aclnnTriuGetWorkspaceSize(plain.raw(), 0, labelled.raw())),
            161002
        );
    });
}

#[test]
fn a_product_reads_its_right_operand_in_nz_format() {
    on(&[(A2, false), (A_310P, true)], |is_transposed| {
        let (rows, columns) = (20, 35);
        let weight = |row: usize, column: usize| (row * 7 + column * 3) as f32 % 11.0;
        // Blocks of 16 by 16, down each column of blocks first. The padding must not be read.
        let mut stored = vec![f16::NAN; 3 * 2 * 256];
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            stored[(column / 16 * 2 + row / 16) * 256 + row % 16 * 16 + column % 16] =
                f16::from_f32(weight(row, column));
        }
        let (k, n, strides) = if is_transposed {
            (columns, rows, [1, 35])
        } else {
            (rows, columns, [35, 1])
        };
        let nz = |storage: &[i64]| {
            Data::described(
                bytemuck::cast_slice(&stored),
                ACL_FLOAT16,
                ACL_FORMAT_FRACTAL_NZ,
                [&[k as i64, n as i64], &strides, storage],
            )
        };
        let left: Vec<_> = (0..k).map(|at| f16::from_f32(at as f32)).collect();
        let (left, out) = (
            Data::new(&left, &[1, k as i64]),
            Data::zeros::<f32>(&[1, n as i64]),
        );
        let (right, wrong) = (nz(&[3, 2, 16, 16]), nz(&[2, 3, 16, 16]));
        assert_eq!(
            run!(aclnnMatmulGetWorkspaceSize(
                left.raw(),
                right.raw(),
                out.raw(),
                0
            )),
            0
        );
        let term = |at: usize, column| {
            at as f32
                * if is_transposed {
                    weight(column, at)
                } else {
                    weight(at, column)
                }
        };
        let expected: Vec<f32> = (0..n)
            .map(|column| (0..k).map(|at| term(at, column)).sum())
            .collect();
        assert_eq!(out.get::<f32>(), expected);
        assert_eq!(
            run!(aclnnMatmulGetWorkspaceSize(
                left.raw(),
                wrong.raw(),
                out.raw(),
                0
            )),
            161002
        );
    });
}
