-- Keeps a copy of a production table in another database, without its personal data.
--
-- In the database shop:      customers (id bigint PRIMARY KEY, email text, card text, city text)
-- In the database analytics: customers (id bigint PRIMARY KEY, domain text, card text, city text)

CREATE SOURCE shop WITH (
  connector = 'postgres-cdc', hostname = 'localhost', port = 5432, username = 'postgres',
  database.name = 'shop');

CREATE TABLE customers (*) FROM shop TABLE 'public.customers';

CREATE SINK masked_customers AS
SELECT id, split_part(email, '@', 2) AS domain, '**** ' || right(card, 4) AS card, city
FROM customers
WITH (connector = 'postgres', host = 'localhost', port = 5432, user = 'postgres',
      database = 'analytics', table = 'customers', type = 'upsert', primary_key = 'id');
