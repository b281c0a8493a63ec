//! The switch that makes an index out of range an error.

use ascend_ops::{ErrorKind, Prepared, Tensor, set_index_checking};
use ascend_sim::Machine;

use crate::{on, ones};

#[test]
fn each_lookup_and_update_names_the_first_index_that_is_out_of_range() {
    on(Machine::new().env("ASCEND_CHECK_INDICES", "1"), |stream| {
        let table = ones(stream, [3, 3]);
        for (wrong, indices) in [("index 3,", [2i32, 3, 4]), ("index -1,", [0, -1, 0])] {
            let indices = Tensor::from_slice(stream, &indices, [3])?;
            for result in [
                table.embedding(&indices),
                table.index_select(1, &indices),
                table.gather(0, &indices.unsqueeze(0)?),
                table.scatter(0, &indices.unsqueeze(0)?, 1),
                table.scatter_add(0, &indices.unsqueeze(0)?, &table),
                table.index_copy(1, &indices, &table),
                table.index_add(1, &indices, &table),
            ] {
                let error = result.unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Shape);
                assert!(
                    error.to_string().ends_with(&format!(
                        "{wrong} which is element 1 of the indices, is not from 0 to 2"
                    )),
                    "{error}"
                );
            }
        }
        let put = |index: i64| {
            table.index_put(
                &[&Tensor::from_slice(stream, &[index], [])?],
                &ones(stream, []),
                false,
            )
        };
        put(-3)?;
        assert!(
            put(-4)
                .unwrap_err()
                .to_string()
                .ends_with("is not from -3 to 2")
        );
        table
            .embedding(&Tensor::from_slice(stream, &[0i64, 2], [2])?)
            .map(drop)
    });
}

#[test]
fn a_prepared_run_checks_the_indices_that_it_has_then() {
    on(
        Machine::new().env_remove("ASCEND_CHECK_INDICES"),
        |stream| {
            let (table, token) = (
                ones(stream, [3, 3]),
                Tensor::from_slice(stream, &[1i64], [1])?,
            );
            set_index_checking(true);
            let (mut prepared, _) = Prepared::record(|| table.embedding(&token.add(1)?))?;
            prepared.run()?;
            token.write(&[2i64])?;
            assert!(prepared.run().unwrap_err().to_string().contains("index 3"));
            set_index_checking(false);
            prepared.run()
        },
    );
}
